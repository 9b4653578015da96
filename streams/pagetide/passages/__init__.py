"""Passages: a page's own content in pieces for a search index, which an edit rewrites one by one.

A *line* is a block's text, or one sentence of a block that is too long for a passage. A *unit* is
what is never parted: a record that fits a passage, or else a line. A passage is a group of units.

units.py cuts a version into units, borders.py groups them as they were grouped before, and
ledger.py says which passages the index must be told of.
"""
