"""What is kept out of the logs: redaction patterns and erased content. Erasing is in `sessions.actions`."""
