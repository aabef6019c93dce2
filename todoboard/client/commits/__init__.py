"""Links git commits to sessions, in the background sender."""
