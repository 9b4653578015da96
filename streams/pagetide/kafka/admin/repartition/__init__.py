"""Copying a stopped deployment to a new prefix with another number of partitions."""
