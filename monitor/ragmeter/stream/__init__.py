"""Reads events from Kafka, and commits them once their results are handed on."""
