"""What people do, as typed records in a log. Every module here is imported when a log is read; see `base`."""
