"""Full-text search. `words` decides what a word is, for text and queries alike; `backends` only store and match."""
