"""Scores as Prometheus series."""
