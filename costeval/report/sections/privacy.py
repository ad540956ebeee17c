"""What `privacy: {rows: false}` keeps off the page."""

from costeval.config.settings import Settings


def may_show(settings: Settings, rows: float) -> bool:
    """Return whether the page may give figures about so many rows. Those about one row are that row's own."""
    return rows >= settings.privacy.fewest_rows
