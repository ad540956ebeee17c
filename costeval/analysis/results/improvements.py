"""The results about fitted models, and about what would cost less."""

from typing_extensions import TypedDict


class ImprovementResults(TypedDict):
    pass
