"""`pagetide show`: what a page said at some time, as one HTML file."""
