"""What the user watches: the list, each watch's settings, and the dashboard's edits to them."""
