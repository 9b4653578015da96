"""The options that several commands share, by subject."""
