"""Input that comes from outside the deployment: other programs' topics, and stored bodies."""
