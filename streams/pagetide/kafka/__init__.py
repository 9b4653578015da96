"""Reaching a Kafka cluster, and the topics of a deployment."""
