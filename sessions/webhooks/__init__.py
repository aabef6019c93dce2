"""Outgoing webhooks: address checks, message text, the outbox, signing and sending."""
