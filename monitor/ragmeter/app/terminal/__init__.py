"""Scores for people at a terminal."""
