"""The pagetide command."""
