"""Pages as a browser shows them.

A page's own document is always downloaded by the fetcher, and then handed to a new tab, whose
every connection is made by the fetcher too. `loader` is the way in. It and `options` work without
Playwright, which `renderer` and the modules under that need.
"""
