"""Figures that need the rows in order, found without sorting them all and in bounded memory."""
