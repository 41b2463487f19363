import os
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import CPU, TINY, awkward_graph, configure, numbers, result_in
from scipy import stats

from gnnrun.data.graph import build_adjacency
from gnnrun.models.base import family_of
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.sampling.neighbor import NeighborSampler


def sampler_for(matrix, fanouts, in_place=False):
    features = np.random.default_rng(0).normal(size=(matrix.shape[0], 3)).astype(np.float32)
    return NeighborSampler(DeviceGraph(matrix, features, CPU, True), fanouts, in_place)


@pytest.mark.parametrize("has_loop", [False, True])
def test_every_subset_of_neighbours_is_equally_likely(has_loop):
    sources = np.array([0, 1, 2, 4, 5, 6] + [3] * has_loop)
    sampler, rng = (
        sampler_for(build_adjacency(sources, np.full(len(sources), 3), 7), [3], True),
        np.random.default_rng(0),
    )
    drawn = Counter(
        tuple(sorted(sampler.sample(np.array([3]), rng).blocks[0].edges.pattern.columns.tolist()))
        for _ in range(4000)
    )
    assert all(len(set(subset)) == 3 + has_loop and (3 in subset) == has_loop for subset in drawn)
    assert len(drawn) == 20 and stats.chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("model", ["gcn", "sage"])
def test_aggregates_are_unbiased(model):
    matrix = family_of(configure(f"model={model}").model).matrix(awkward_graph(0, edges=300))
    sampler, rng, targets = (
        sampler_for(matrix, [2]),
        np.random.default_rng(0),
        np.arange(39, -1, -1),
    )
    batches = (sampler.sample(targets, rng) for _ in range(3000))
    draws = np.stack([(batch.blocks[0].edges @ batch.x).numpy() for batch in batches]).astype(float)
    gap, error = draws.mean(axis=0) - (matrix @ sampler.graph.features)[targets], stats.sem(draws)
    assert (np.abs(gap) <= 4.5 * error + 1e-6).all() and error.max() > 1e-3


def test_fanouts_start_at_the_targets_and_seeds_repeat():
    everyone = np.divmod(np.flatnonzero(1 - np.eye(30)), 30)
    sampler = sampler_for(build_adjacency(*everyone, 30), [2, 5])
    first, again, other = (
        sampler.sample(np.array([4, 9]), np.random.default_rng(seed)) for seed in (0, 0, 1)
    )
    assert [set(block.edges.pattern.indptr.diff().tolist()) for block in first.blocks] == [{5}, {2}]
    assert first.sources[:2].tolist() == [4, 9]
    assert first.sources.tolist() == again.sources.tolist() != other.sources.tolist()


def test_sampled_sage_is_close_to_full_batch_on_cora(real, cli):
    real("Planetoid")
    for sampler in ("full", "neighbor"):
        cli(
            "model=sage",
            "dataset=cora",
            f"sampler={sampler}",
            "runs=2",
            "workers=1",
            "trainer.epochs=100",
            f"hydra.run.dir={sampler}",
        )
    full, sampled = (
        result_in(name)["summary"]["test_acc"]["mean"] for name in ("full", "neighbor")
    )
    assert sampled > 0.78 and sampled == pytest.approx(full, abs=0.015)


def test_two_processes_take_the_steps_of_one(cli):
    """With nothing random but the batches, sharing them out changes only the rounding."""
    words = (
        *TINY,
        "model=sage",
        "model.dropout=0",
        "sampler=neighbor",
        "sampler.fanouts=-1",
        "runs=2",
    )
    words += (
        "sampler.batch_size=7",
        "trainer.class_weights=true",
        "device=cpu",
    )  # Ends in a batch of 1.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    done = subprocess.run(
        [*torchrun, "-m", "gnnrun", *words],
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ | loopback,
    )
    assert done.returncode == 0, done.stderr
    (folder,) = (path.parent for path in Path("outputs").rglob("result.json"))
    assert done.stdout.count("Results:") == 1 and result_in(folder)["runs"][1]["processes"] == 2
    cli(*words, "hydra.run.dir=alone")
    shared, alone = (
        {k: torch.tensor(v) for k, v in numbers(f)["seed-1/checkpoint.pt"].items()}
        for f in (folder, "alone")
    )
    torch.testing.assert_close(shared, alone, atol=1e-3, rtol=0)
