"""Files of fetches and visits, read into one stream in time order."""
