"""The database engine for SQLite, which Django looks for in `base`, and the wiping of its file."""
