"""The worker's log, metrics and health routes."""
