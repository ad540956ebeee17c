"""Choosing the rows to score, and holding them to the built-in rules and to the user's schema."""
