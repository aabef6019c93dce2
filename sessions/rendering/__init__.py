"""Renders agents' text as escaped HTML, Markdown and CSV. Libraries load on first use, to save memory."""
