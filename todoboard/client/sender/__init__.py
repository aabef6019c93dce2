"""The background process that empties one spool. Hooks and reporters start it; it exits by itself."""
