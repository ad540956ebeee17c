"""Seeded random configs that mix the features, against a slow, obvious calculation in exact fractions.

COSTEVAL_FUZZ=long tries many more seeds.
"""

import os

import pytest

from tests.scoring.reference import cases, trial

SCALE = 30 if os.environ.get("COSTEVAL_FUZZ") == "long" else 1


@pytest.mark.parametrize("seed", range(120 * SCALE))
def test_agrees_with_exact_fractions(project, seed):
    trial.compare(project, cases.draw(seed), **({} if seed % 3 else {"part_cells": 150}))


@pytest.mark.parametrize("seed", range(1000, 1000 + 16 * SCALE))
def test_a_run_verifies_and_its_changes_are_explained(project, seed):
    case = cases.draw(seed)
    if trial.compare(project, case):
        trial.audit(project, case)
