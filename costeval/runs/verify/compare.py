"""Comparing what a run recorded with what has been worked out again, figure by figure."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from costeval.errors import printable
from costeval.runs.store.folder import Run
from costeval.runs.store.manifest import versions

CLOSE = 1e-9
_WORDING = ("verdict", "words", "why_none", "label")
"""Another build of costeval may put these differently."""


def is_same_build(run: Run, *libraries: str) -> bool:
    """Return whether this very code wrote the run, with the same versions of these libraries."""
    return all(run.manifest["versions"].get(name) == versions()[name] for name in ("code", *libraries))


def wording_to_skip(run: Run) -> tuple[str, ...]:
    """Return the keys whose words this build cannot be expected to repeat."""
    return () if is_same_build(run) else _WORDING


@dataclass(frozen=True)
class Comparer:
    file: str
    skipped: Collection[str] = ()
    """Keys that are never compared."""
    optional: Collection[str] = ()
    """Keys that are compared only where the stored file has them."""

    def differences(self, stored: object, fresh: object, path: str = "", floor: float = 0) -> Iterator[str]:
        """Yield each difference in words. `floor` is the rounding of the large figures that a small one came from."""
        if stored == fresh:
            return
        if isinstance(stored, dict) and isinstance(fresh, dict):
            sizes = [abs(value) for key, value in fresh.items() if isinstance(value, float) and key != "p_value"]
            for key in stored | fresh:
                if key not in self.skipped and (key in stored or key not in self.optional):
                    least = 1e-12 if key == "p_value" else 1e-13 * max(sizes, default=0)
                    yield from self.differences(stored.get(key), fresh.get(key), f"{path}/{key}", least)
        elif isinstance(stored, list) and isinstance(fresh, list):
            for index, (was, due) in enumerate(zip_longest(stored, fresh)):
                yield from self.differences(was, due, f"{path}/{index}")
        elif not (
            isinstance(stored, int | float)
            and isinstance(fresh, float)
            and math.isclose(stored, fresh, rel_tol=CLOSE, abs_tol=floor)
        ):
            was, due = (printable(repr(value), 120) for value in (stored, fresh))
            yield f"{self.file}: {printable(path[1:], 100)} is {was}, but comes to {due}."
