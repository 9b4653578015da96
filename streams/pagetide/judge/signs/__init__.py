"""Which slots each edit is in, and whether it brings evidence of news. See slots.py.

Evidence of news is a new item or new words in what the page is about, a state of that, a price, or
a named quantity that moves by itself. Looks may add a doubt here, but none needs them.
"""
