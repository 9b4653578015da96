"""The answers to the API's requests, from the mirror."""
