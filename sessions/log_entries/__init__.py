"""Log entries: typed records of what users and the server did, such as a comment or a change of role."""
