"""A seeded site whose truth is known."""
