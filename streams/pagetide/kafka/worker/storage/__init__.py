"""A partition's local database, and the topics that its state belongs to."""
