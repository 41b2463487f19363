"""Significance tests, and verdicts against published figures."""

import numpy as np
import pytest
from made_up_runs import runs_scoring
from scipy import stats

from gnnrun.results import comparison
from gnnrun.results.records import Published


def test_paired_tests_with_holms_correction():
    rng = np.random.default_rng(0)
    best = 0.8 + rng.normal(0, 0.05, 8)
    others = [best - gap + rng.normal(0, 0.01, 8) for gap in (0.03, 0.008, 0.002)]
    raw = [stats.ttest_rel(best, other).pvalue for other in others]
    adjusted = comparison.tests_against_best(
        runs_scoring(list(best)), [runs_scoring(list(o)) for o in others], "test_acc"
    )
    order = np.argsort(raw)
    assert np.array(adjusted)[order] == pytest.approx(
        np.maximum.accumulate(np.sort(raw) * [3, 2, 1]).clip(max=1)
    )
    unpaired = runs_scoring([0.1, 0.2], splits=[7, 8])
    assert comparison.tests_against_best(
        runs_scoring([0.8, 0.9], splits=[1, 2]), [unpaired], "test_acc"
    ) == [None]


@pytest.mark.parametrize(
    ("test", "splits", "published", "expected"),
    [
        ([0.804, 0.806], None, {"mean": 81.0, "std": 0}, "match"),
        ([0.803, 0.805], None, {"mean": 81.0, "std": 0}, "miss"),
        ([0.803, 0.805], None, {"mean": 81.0, "se": 0.3}, "match"),
        ([0.80, 0.82], None, {"mean": 81.0}, "inconclusive"),
        ([0.76, 0.78], None, {"mean": 81.0}, "inconclusive"),
        ([0.60, 0.62], None, {"mean": 81.0}, "miss"),
        ([0.81], None, {"mean": 81.0}, "inconclusive"),
        ([0.80, 0.82] * 10, None, {"mean": 81.0}, "match"),
        ([0.80, 0.82] * 10, [0, 1] * 10, {"mean": 81.0}, "inconclusive"),
    ],
)
def test_verdicts(test, splits, published, expected):
    assert (
        comparison.verdict(
            runs_scoring(test, splits=splits), "test_acc", Published(n=100, **published)
        )
        == expected
    )
