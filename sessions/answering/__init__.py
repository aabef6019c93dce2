"""Answering agents from the board: what travels, who may answer, and how a prompt finds its wait."""
