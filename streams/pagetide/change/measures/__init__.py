"""How much two versions differ, in words."""
