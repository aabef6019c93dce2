"""A live board for AI agent sessions."""
