"""Django forms, one module per group of pages."""
