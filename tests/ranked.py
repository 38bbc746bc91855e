def by_ids(retrieved="axb", references="ab", **fields):
    """An event with a chunk id for each letter."""
    ids = {"retrieved_context_ids": list(retrieved), "reference_context_ids": list(references)}
    return ids | fields
