"""What has been fitted."""


class Fits:
    """Each fitted model's parameters, for each fold and for all rows."""
