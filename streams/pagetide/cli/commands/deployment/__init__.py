"""The commands that run or use a deployment on Kafka."""
