"""Doubts: reasons, found in the data, not to take the ranking at its word."""
