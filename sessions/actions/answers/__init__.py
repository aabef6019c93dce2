"""A person `giving` an answer, an agent `polling` for it, and `settling` what became of it."""
