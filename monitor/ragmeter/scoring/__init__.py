"""Scorers say which chunks are relevant; metrics are functions of those verdicts."""
