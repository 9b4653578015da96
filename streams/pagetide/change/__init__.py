"""How much and how fast a page and its elements change."""
