"""The compiled engine's own logarithm, against the C library's."""

import math

import numpy as np
import pytest

from costeval.measures.scales import SCALES
from costeval.scoring.compiled.deferred import Deferred


@pytest.mark.parametrize(("scale", "exact"), [("log", math.log), ("log1p", math.log1p)])
def test_it_is_within_two_units_in_the_last_place(scale, exact):
    random = np.random.default_rng(0)
    sizes = np.r_[10 ** random.uniform(-323, 308, 20_000), random.uniform(0, 3, 20_000), 5e-324, 1, 2, 2**0.5]
    numbers = np.r_[sizes, 1 + sizes[sizes < 1], -sizes[sizes < 1] if scale == "log1p" else []]
    due = np.array([exact(number) for number in numbers])
    found = np.asarray(Deferred(SCALES[scale].forward, numbers))[0]
    assert (np.abs(found - due) <= 2 * np.spacing(np.abs(due))).all()


def test_the_ends_of_its_domain():
    found = np.asarray(Deferred(SCALES["log1p"].forward, np.array([0, -1, -2, np.inf, np.nan])))[0]
    np.testing.assert_array_equal(found, [0, -np.inf, np.nan, np.inf, np.nan])
