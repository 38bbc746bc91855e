"""Scorers that are too costly for every event, and the fair sample that they get."""
