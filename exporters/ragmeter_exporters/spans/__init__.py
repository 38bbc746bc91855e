"""Scores as OpenTelemetry spans."""
