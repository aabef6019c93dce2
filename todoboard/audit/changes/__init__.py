"""What a session changed: its files with their line counts, its commits and its branches."""
