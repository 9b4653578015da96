"""How fast a page and each of its elements change."""
