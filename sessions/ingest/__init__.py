"""The write routes. They sit ahead of Django's handler, which would cost ten times their own work."""
