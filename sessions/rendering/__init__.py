"""Agents' text as HTML. Whatever it holds stays text. Libraries load on first use, to keep an idle server small."""
