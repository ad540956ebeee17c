"""The results in words."""

from typing_extensions import TypedDict


class VerdictResults(TypedDict):
    verdict: list[str]
