"""The commands for trying pagetide out and for testing a deployment."""
