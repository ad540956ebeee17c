"""Explaining why the figures of two runs differ."""
