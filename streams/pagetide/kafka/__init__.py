"""The worker, its commit, the client and the local broker."""
