"""The worker: Faust brings the input and restores the state, and the commit is our own."""
