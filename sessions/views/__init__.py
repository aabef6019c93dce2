"""Django views. Each is thin: it asks `access` what is visible, then calls queries or actions."""
