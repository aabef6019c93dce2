"""Export, verification and backup of the logs. Restoring writes, so it is in `sessions.actions`."""
