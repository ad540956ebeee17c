"""Holding the files of a run to each other, and to figures that have been worked out again."""
