"""One module for each subcommand, in a package for each group of them."""
