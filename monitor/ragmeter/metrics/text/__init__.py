"""Matching of wording, in any script."""
