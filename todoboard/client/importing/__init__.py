"""Sending transcripts: once, or for as long as they grow."""
