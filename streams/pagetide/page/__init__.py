"""From a fetch's bytes to a snapshot of what a reader sees."""
