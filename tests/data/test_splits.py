"""Stored and random splits."""

import numpy as np
import pytest
from helpers import configure, load

from gnnrun.data.splits import draw_split


def test_stored_splits_take_turns(real):
    graph = load("dataset=npz", f"dataset.path={real('own') / 'npz/chameleon_filtered.npz'}")
    drawn = [draw_split(graph, configure().split, seed).fingerprint for seed in range(11)]
    assert len(set(drawn)) == 10 and drawn[10] == drawn[0]
    assert (
        draw_split(graph, configure("split=public", "split.index=3").split, 0).fingerprint
        == drawn[3]
    )


@pytest.mark.parametrize(
    ("overrides", "sizes"),
    [
        ("split=per_class", (120, 500, 1000)),
        (
            "split=per_class split.train=5 split.val=7 split.val_per_class=true split.test=rest",
            (30, 42, 2828),
        ),
        ("split=ratio", (1740, 580, 580)),
        ("split=ratio split.train=0.1 split.val=0 split.stratified=true", (288, 0, 2612)),
    ],
)
def test_random_splits(overrides, sizes):
    graph = load()
    graph.labels[:100] = -1

    def draw(seed, *more):
        return draw_split(graph, configure(*overrides.split(), *more).split, seed)

    split = draw(0)
    nodes = np.concatenate([split.train, split.val, split.test])
    assert (len(split.train), len(split.val), len(split.test)) == pytest.approx(
        sizes, abs=3 * ("strat" in overrides)
    )
    assert len(set(nodes)) == len(nodes) and nodes.min() >= 100
    assert overrides == "split=ratio" or np.ptp(np.bincount(graph.labels[split.train])) <= 1
    assert (
        split.fingerprint
        == draw(0, "model=gat").fingerprint
        == draw(5, "split.fixed=true").fingerprint
    )
    assert split.fingerprint == draw(3, "split.cycle=3").fingerprint
    assert split.fingerprint not in (draw(1).fingerprint, draw(0, "split.seed=1").fingerprint)
