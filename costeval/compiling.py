"""Compiling a loop with Numba, and keeping it on disk where that works."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, ParamSpec, TypeVar

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Compiled(Generic[Arguments, Result]):
    """A loop that runs without Python's lock. A cache that is damaged or cannot be written only costs a compile."""

    def __init__(self, loop: Callable[Arguments, Result], **options: object) -> None:
        self._fresh = numba.njit(nogil=True, **options)(loop)
        self._kept = None
        with suppress(RuntimeError):  # there is no folder to keep it in
            self._kept = numba.njit(cache=True, nogil=True, **options)(loop)

    def __call__(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if (kept := self._kept) is not None:
            try:
                return kept(*arguments, **keywords)
            except Exception:  # unpickling a damaged file may raise anything; a fault of the loop's own comes again
                self._kept = None
                with suppress(Exception):
                    kept.recompile()  # which empties the cache, so that the next run can fill it
        return self._fresh(*arguments, **keywords)
