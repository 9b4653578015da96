"""Measurements that the docs quote. Run each module with `python -m`."""
