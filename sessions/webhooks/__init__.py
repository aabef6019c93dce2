"""Telling another service what needs a person: where a message may go, its wording, and the request."""
