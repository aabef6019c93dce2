"""Imports transcripts into a server: once, or for as long as they grow."""
