"""Which block of one version became which block of the next."""
