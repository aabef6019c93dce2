"""Finds transcript files, detects their format, and feeds their records to a reader."""
