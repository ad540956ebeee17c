"""Seeded random configs that mix the features, against a slow, obvious calculation in exact fractions."""

import pytest

from tests.scoring.reference import cases, trial


@pytest.mark.parametrize("seed", cases.seeds(0, 120))
def test_agrees_with_exact_fractions(project, seed):
    trial.compare(project, cases.draw(seed), **({} if seed % 3 else {"part_cells": 150}))


@pytest.mark.parametrize("seed", cases.seeds(4000, 4))
def test_the_compiled_loops_agree(project, seed):
    trial.compare(project, cases.draw(seed), compiled=True)


@pytest.mark.parametrize("seed", cases.seeds(3000, 14))
def test_a_run_verifies_and_its_changes_are_explained(project, seed):
    case = cases.draw(seed)
    if trial.compare(project, case):
        trial.audit(project, case)
