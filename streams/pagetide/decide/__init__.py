"""Which changes matter, and when to fetch a page next."""
