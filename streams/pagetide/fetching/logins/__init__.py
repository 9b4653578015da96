"""What it takes to be let in: a site's cookies, and the steps that log in."""
