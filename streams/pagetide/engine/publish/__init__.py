"""Each page's profile, outline and recrawl hint, and when they are sent."""
