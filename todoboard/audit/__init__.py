"""Holds each step against the calls that were made for it."""
