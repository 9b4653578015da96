"""What a command keeps on its own disk, the files that it follows, and where it listens."""
