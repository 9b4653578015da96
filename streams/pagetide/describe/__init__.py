"""How records show a difference: elements with their paths, contexts and excerpts."""
