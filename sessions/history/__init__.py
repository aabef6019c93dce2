"""What proof and forgetting are made of. The writes themselves are in `sessions.actions`."""
