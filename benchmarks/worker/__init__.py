"""The worker on a real broker: `python -m benchmarks.worker [FOLDER]`."""
