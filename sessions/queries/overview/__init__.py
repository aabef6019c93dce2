"""Totals over many sessions, for the overview, the usage API and the sessions list."""
