"""The write routes, by which agents report. They bypass Django's handler, which costs ten times their own work."""
