"""For trying pagetide out and testing it: a local broker, load tests and a simulated site."""
