"""The client library: a producer of events and a subscriber to alerts."""
