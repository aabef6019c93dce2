"""Read-only database queries for pages and the API. Callers pass in only what `sessions.access` allows."""
