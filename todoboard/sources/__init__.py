"""One reader per agent format. Each turns its format into plain events."""
