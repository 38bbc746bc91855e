"""Bytes and files in, `Event`s out."""
