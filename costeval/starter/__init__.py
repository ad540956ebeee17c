"""`costeval init`: guessing what a table's columns are for, and writing a first config for it."""
