"""How people come back to a page, how that resonates with its changes, and when to fetch it."""
