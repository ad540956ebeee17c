"""What `privacy: {rows: false}` keeps off the page."""

from costeval.config.settings import Settings

POOLED = "(pooled)"
"""The label of the levels or periods that were too small to stand alone."""


def may_show(settings: Settings, rows: float) -> bool:
    """Return whether the page may give figures about so many rows. Those about one row are that row's own."""
    return settings.privacy.rows or rows > 1
