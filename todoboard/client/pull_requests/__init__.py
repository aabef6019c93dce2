"""`todoboard report` and `todoboard blame`: the sessions behind a clone's commits."""
