"""Database helpers: bulk writes, prepared queries and read-only snapshots."""
