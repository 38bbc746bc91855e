"""Reads records from Kafka, and commits them once they are acknowledged."""
