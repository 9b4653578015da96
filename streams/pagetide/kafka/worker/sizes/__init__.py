"""Fitting what a worker writes to each topic's largest message."""
