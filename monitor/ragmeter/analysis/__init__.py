"""Draws conclusions from sets of results. No I/O happens here."""
