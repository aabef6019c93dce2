"""Prices tokens: from the genai-prices list, and from an operator's own file."""
