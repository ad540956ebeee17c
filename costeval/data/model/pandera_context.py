"""Running pandera the same way in every thread, whatever the environment says."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import pandas as pd

_first_use = threading.Lock()


@contextmanager
def forced() -> Iterator[None]:
    """Switch validation on. pandera obeys PANDERA_VALIDATION_ENABLED and the like unless told otherwise."""
    with _first_use:  # it is loaded only now, so that the files are being read and hashed meanwhile
        import pandera.pandas  # noqa: F401
        from pandera.config import ValidationDepth, config_context
    with config_context(True, ValidationDepth.SCHEMA_AND_DATA, use_narwhals_backend=False), np.errstate(all="ignore"):
        with _first_use:
            _use_once()
        yield


@cache
def _use_once() -> None:
    """Have pandera register its back end, which is not safe on several threads at once."""
    import pandera.pandas as pandera

    pandera.DataFrameSchema({"x": pandera.Column(checks=pandera.Check.ge(0))}).validate(pd.DataFrame({"x": [0.0]}))
