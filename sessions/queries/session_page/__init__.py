"""What the session page shows. Each part reads a bounded window, so a long session costs what a short one does."""
