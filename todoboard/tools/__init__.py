"""The todo tools that we offer agents. Each style is pure: a list and a call in, a list and an answer out."""
