"""The todo tools offered to agents, in several styles. Each maps a list and a call to a new list and an answer."""
