"""Records in, `Event`s out."""
