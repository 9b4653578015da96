"""A fetch's way through its page. steps.py has the order."""
