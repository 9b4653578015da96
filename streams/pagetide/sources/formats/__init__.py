"""One reader for each format of input file, and what those readers share."""
