"""Load tests: a workload sent on schedule to topics and workers of its own."""
