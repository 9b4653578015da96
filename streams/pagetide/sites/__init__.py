"""Edits to the template that a site's pages share, told once as a notice."""
