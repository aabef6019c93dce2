"""The background process that delivers one spool's events. Hooks and reporters start it; it exits by itself."""
