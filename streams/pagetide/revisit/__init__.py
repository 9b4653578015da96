"""How people come back to a page."""
