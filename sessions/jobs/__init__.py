"""Recurring work. Every module here is imported when the server starts; see `sessions.jobs.runner`."""
