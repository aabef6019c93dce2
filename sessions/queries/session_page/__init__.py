"""Queries for the session page. Each reads a bounded window, so a long session costs what a short one does."""
