"""Find the changes that matter on web pages, from their history and their audience."""
