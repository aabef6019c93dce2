"""Holds the current code to what each release stored. `freeze` makes a release's fixtures, and `frozen` loads them."""
