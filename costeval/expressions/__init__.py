"""The expressions that a config may hold: their syntax, their binding to columns, and their evaluation."""
