"""The edges of bands that depend on all the rows."""


class Bands:
    """The edges that a first pass over the rows has found."""
