"""`pagetide import`: other tools' lists of pages, as a watch file."""
