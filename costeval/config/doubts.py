"""The kinds of doubt that a config can accept."""

from typing import Literal

DoubtKind = Literal[
    "counts_against_rates",
    "log_scale",
    "probabilities",
    "weight_twice",
    "few_rows",
    "level",
    "lost_level",
    "short_window",
]

ILL_POSED: tuple[DoubtKind, ...] = ("counts_against_rates", "log_scale", "probabilities", "weight_twice")
"""Under these, the config asks the wrong question, and no model can be said to be ruled out."""
