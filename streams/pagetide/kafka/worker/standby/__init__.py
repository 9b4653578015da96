"""Standby copies: other workers follow a partition's changelog, so that it can move at once."""
