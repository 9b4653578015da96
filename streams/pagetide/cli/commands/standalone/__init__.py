"""The commands that need no Kafka."""
