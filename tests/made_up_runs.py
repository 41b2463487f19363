"""Runs with chosen scores, for tests of statistics and tables."""

import msgspec
from conftest import ROOT

from gnnrun.results.folders import read_result

STORED = ROOT / "tests" / "stored" / "format-1"


def runs_scoring(test, val=None, splits=None):
    template = read_result(STORED).runs[0]
    return [
        msgspec.structs.replace(
            template,
            seed=seed,
            test_acc=score,
            val_acc=(val or test)[seed],
            split=str(splits[seed]) if splits else "one",
        )
        for seed, score in enumerate(test)
    ]
