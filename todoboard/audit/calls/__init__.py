"""What one tool call did, read from its input and its result."""
