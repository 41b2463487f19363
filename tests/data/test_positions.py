"""The positions of a graph without features: what they carry, and that they never move."""

import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
from helpers import CSV, dense, load, numbers, result_in
from scipy import sparse

from gnnrun.data import positions, spectral
from gnnrun.data.adjacency import normalized
from gnnrun.errors import GnnrunError

NODES, GROUPS, ROLE_FEATURES = 600, 4, 49
QUICK = ("model=mlp", "trainer.epochs=30")


def community_edges(nodes):
    """Each node has six edges to its own group among the first NODES, and one to any of those."""
    rng = np.random.default_rng(nodes[0])
    sources = np.repeat(nodes, 6)
    inside = GROUPS * rng.integers(NODES // GROUPS, size=len(sources)) + sources % GROUPS
    targets = np.r_[inside, rng.integers(NODES, size=len(nodes))]
    return np.c_[np.r_[sources, nodes], targets]


def save(nodes, edges, names=("n.csv", "e.csv")):
    pandas.DataFrame({"id": nodes, "topic": nodes % GROUPS}).to_csv(names[0], index=False)
    pandas.DataFrame(edges, columns=["source", "target"]).to_csv(names[1], index=False)


def chances(cli, *words):
    cli("predict", "run", "out=p.csv", *words)
    return pandas.read_csv("p.csv", index_col="id").filter(like="p_").sort_index()


@pytest.fixture
def edges(monkeypatch):
    monkeypatch.setenv("GNNRUN_CACHE", str(Path("cache").absolute()))
    edges = community_edges(np.arange(NODES))
    save(np.arange(NODES), edges)
    return edges


def act_as_another_machine(monkeypatch):
    """It has no cache, and its solver finds the same eigenvectors with the other sign."""
    solve = spectral.leading_eigenvectors

    def flipped(matrix, count):
        values, vectors = solve(matrix, count)
        return values, -vectors

    monkeypatch.setattr(spectral, "leading_eigenvectors", flipped)
    shutil.rmtree("cache")


def test_the_solver_agrees_with_an_exact_one_on_any_number_of_threads(edges, monkeypatch):
    directed = sparse.csr_array((np.ones(len(edges), np.float32), edges.T))
    matrix = normalized(directed + directed.T, "symmetric")
    monkeypatch.setattr(spectral, "ROWS_PER_TASK", 100)
    found = []
    for threads in (1, 3):
        monkeypatch.setattr(spectral, "cores", lambda threads=threads: threads)
        found.append(spectral.leading_eigenvectors(matrix, 16))
    values, vectors = found[0]
    assert np.array_equal(vectors, found[1][1])
    assert values == pytest.approx(np.linalg.eigvalsh(matrix.toarray())[::-1][:16], abs=2e-3)
    assert abs(matrix @ vectors - vectors * values).max() < 0.01


def test_many_small_components_leave_the_communities_their_dimensions(edges, cli):
    pairs = np.arange(NODES, NODES + 200).reshape(-1, 2)
    save(np.arange(NODES + 201), np.vstack([edges, pairs]))
    found = dense(load(*CSV).features)[:, ROLE_FEATURES:]
    centres = np.array([found[group:NODES:GROUPS].mean(axis=0) for group in range(GROUPS)])
    nearest = (found[:NODES] @ centres.T).argmax(axis=1)
    assert np.mean(nearest == np.arange(NODES) % GROUPS) > 0.98
    assert np.array_equal(found[pairs[:, 0]], found[pairs[:, 1]])
    assert len(np.unique(found[pairs[:, 0]], axis=0)) == len(pairs)
    assert not found[-1].any()


@pytest.mark.parametrize("shape", ["star", "clique", "path", "loops"])
def test_degenerate_graphs_get_finite_positions(shape):
    nodes = np.arange(60)
    pairs = {
        "star": np.c_[nodes, 0 * nodes],
        "clique": np.argwhere(np.ones((60, 60))),
        "path": np.c_[nodes[1:], nodes[:-1]],
        "loops": np.c_[nodes, nodes],
    }
    save(nodes, pairs[shape])
    lengths = np.linalg.norm(load(*CSV).positions["position"].astype(float), axis=1)
    assert lengths == pytest.approx(0 if shape == "loops" else 1, abs=0.01)


@pytest.mark.parametrize("reader", ["csv", "npz"])
def test_a_run_keeps_its_positions_on_another_machine(reader, edges, cli, monkeypatch):
    np.savez("g.npz", edges=edges, node_labels=np.arange(NODES) % GROUPS)
    data = CSV if reader == "csv" else ("dataset=npz", "dataset.path=g.npz", "workers=1")
    cli(*data, *QUICK, "runs=2", "hydra.run.dir=run")
    assert result_in("run")["summary"]["val_acc"]["mean"] > 0.95
    before, predicted = numbers("run"), chances(cli)

    act_as_another_machine(monkeypatch)
    cli(*data, *QUICK, "hydra.run.dir=fresh")  # The cache now holds other positions.
    assert Path("fresh/positions.npy").read_bytes() != Path("run/positions.npy").read_bytes()
    assert result_in("fresh")["data"] == result_in("run")["data"]
    shutil.rmtree("run/seed-1")
    Path("run/result.json").unlink()
    cli("resume", "run")
    assert numbers("run") == before
    assert chances(cli).equals(predicted)

    shutil.rmtree("cache")
    Path("run/positions.npy").write_bytes(Path("fresh/positions.npy").read_bytes())
    with pytest.raises(GnnrunError, match=r"positions\.npy is missing or damaged"):
        chances(cli)


def test_new_nodes_are_placed_among_the_old_ones(edges, cli, monkeypatch):
    cli(*CSV, *QUICK, "hydra.run.dir=run")
    act_as_another_machine(monkeypatch)
    new = np.arange(NODES, NODES + 44)
    added = np.vstack([community_edges(new[:40]), np.c_[new[40:], new[:4]]])  # Four are 2 hops out.
    save(new, added, ("new.csv", "new-e.csv"))
    grown = chances(cli, "new_nodes=new.csv", "new_edges=new-e.csv")
    assert np.mean(grown.loc[new].to_numpy().argmax(axis=1) == new % GROUPS) > 0.95

    save(np.arange(NODES + 44)[::-1], np.vstack([added, edges]), ("all.csv", "all-e.csv"))
    Path("n.csv").unlink()
    replaced = chances(cli, "dataset.nodes=all.csv", "dataset.edges=all-e.csv")
    pandas.testing.assert_frame_equal(replaced, grown, atol=1e-3)


def test_old_nodes_keep_their_positions_whatever_their_new_edges(edges):
    table = load(*CSV).positions
    keys = np.r_[table["key"][:2][::-1], np.array([1, 2], np.uint64)]
    triangle = sparse.csr_array(np.pad(1 - np.eye(3, dtype=np.float32), (0, 1)))
    placed = positions.place_nodes(table, triangle, keys)
    assert np.array_equal(placed[:2], table["position"][:2][::-1])
    between = placed[0] + placed[1]
    assert placed[2] == pytest.approx(between / np.linalg.norm(between), abs=1e-6)
    assert not placed[3].any()


def test_the_jobs_of_a_sweep_share_one_file_even_if_they_start_late(edges, cli, monkeypatch):
    cli("-m", *CSV, *QUICK, "model.hidden=8,16,32", "hydra.sweep.dir=sweep")
    before = numbers("sweep")
    shutil.rmtree("sweep/2")
    act_as_another_machine(monkeypatch)
    cli("resume", "sweep")
    assert numbers("sweep") == before
    assert all(Path(f"sweep/{job}/positions.npy").samefile("sweep/0/positions.npy") for job in "12")
