"""A session's outcome: whether it changed code, whether that code was checked, and how long it worked."""
