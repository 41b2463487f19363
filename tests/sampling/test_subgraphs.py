"""`sampler=cluster` and `sampler=saint`."""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from helpers import CPU, TINY, awkward_graph, configure, load, result_in, save_graph
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from gnnrun.compose.catalog import Catalog
from gnnrun.data.adjacency import without_self_loops
from gnnrun.data.graph import build_adjacency
from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError
from gnnrun.sampling import partition as partitioning
from gnnrun.sampling.subgraphs import Subgraphs
from gnnrun.sampling.walks import Frequencies, Walks
from gnnrun.training.distributed import Team
from gnnrun.training.predictor import Predictor

CLUSTER = "sampler=cluster sampler.parts=10 sampler.parts_per_batch=2"
SAINT = "sampler=saint sampler.roots=12"
NEEDED = {"pyg": "model._target_=torch_geometric.nn.GCN", "gcnii": "model.layers=3"}
NETWORKS = [
    name for name in Catalog().options("model") if name not in ("mlp", "label_prop", "trees")
]


@cache
def tiny_graph():
    return load(*TINY)


def trainer_for(overrides, graph=None):
    config = configure(*TINY, *overrides.split())
    graph = graph or tiny_graph()
    torch.manual_seed(0)
    split = draw_split(graph, config.split, 0)
    return Predictor(config, graph, split, CPU).learner.trainer(Team())


def steps_of(trainer):
    return list(trainer.batches.steps(trainer.train))


def test_a_subgraph_is_the_matrix_among_its_nodes():
    matrix, rng = awkward_graph(0, weighted=True), np.random.default_rng(0)
    subgraphs = Subgraphs(matrix)
    for size in (1, 15, 40, 3):
        nodes = np.sort(rng.choice(40, size, replace=False))
        part, entries = subgraphs.among(nodes)
        np.testing.assert_array_equal(part.toarray(), matrix.toarray()[np.ix_(nodes, nodes)])
        np.testing.assert_array_equal(matrix.indices[entries], nodes[part.indices])


@pytest.mark.parametrize("model", NETWORKS)
def test_a_subgraph_of_every_node_gives_the_full_batch_outputs(model):
    outputs = []
    for sampler in ("full", "cluster", "saint sampler.walk_length=9 sampler.coverage=2"):
        trainer = trainer_for(f"model={model} {NEEDED.get(model, '')} sampler={sampler}")
        (step,) = steps_of(trainer)
        labels = trainer.inference.visible_labels(trainer.train[::2])
        outputs.append(trainer.model.eval()(step.batch, labels))
        assert step.share == pytest.approx(1)
    torch.testing.assert_close(outputs[1:], outputs[:1] * 2)


def test_clusters_hold_each_node_once_and_are_normalised_as_pyg_does():
    trainer = trainer_for(f"model=gcn {CLUSTER}")
    first, second = steps_of(trainer), steps_of(trainer)
    assert sorted(torch.cat([step.batch.sources for step in first]).tolist()) == list(range(200))
    assert first[0].batch.sources.tolist() != second[0].batch.sources.tolist()

    nodes = first[0].batch.sources.numpy()
    targets, sources = tiny_graph().adjacency[nodes][:, nodes].nonzero()
    edges, values = gcn_norm(
        torch.from_numpy(np.stack([sources, targets])).long(), None, len(nodes)
    )
    expected = torch.zeros(len(nodes), len(nodes)).index_put((edges[1], edges[0]), values)
    torch.testing.assert_close(first[0].batch.blocks[0].edges.to_dense(), expected)


def test_the_partition_finds_communities_and_is_made_once(tmp_path, monkeypatch):
    community = np.random.default_rng(0).permutation(60) % 3
    adjacency = build_adjacency(*np.nonzero(np.tril(community[:, None] == community)), 60)
    calls, metis = [], partitioning._metis
    monkeypatch.setattr(partitioning, "_metis", lambda *given: calls.append(1) or metis(*given))

    part_of = partitioning.partition(adjacency, 3, tmp_path)
    assert len(set(zip(part_of, community, strict=True))) == len(set(part_of)) == 3
    assert (partitioning.partition(adjacency, 3, tmp_path) == part_of).all() and len(calls) == 1
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(path.read_bytes().replace(part_of.tobytes(), bytes(part_of.nbytes)))
    assert (partitioning.partition(adjacency, 3, tmp_path) == part_of).all() and len(calls) == 2
    assert len(set(partitioning.partition(adjacency, 2, tmp_path))) == 2


@pytest.mark.parametrize("edges", [[[0, 0]], [[0, node] for node in range(1, 40)]])
@pytest.mark.parametrize("parts", [9, 20])
def test_graphs_that_are_hard_to_divide(edges, parts, cli):
    words = (*save_graph(40, edges=edges), "sampler=cluster", "trainer.epochs=1", "workers=1")
    cli(*words, f"sampler.parts={parts}", "sampler.parts_per_batch=1", "hydra.run.dir=run")
    assert result_in("run")["runs"][0]["epochs"] == 1


def test_mistakes(cli, monkeypatch):
    with pytest.raises(GnnrunError, match="reads no neighbours"):
        configure("model=mlp", "sampler=saint")
    with pytest.raises(GnnrunError, match="200 nodes"):
        trainer_for("sampler=cluster sampler.parts=201")
    monkeypatch.setitem(sys.modules, "pymetis", None)
    with pytest.raises(GnnrunError, match="pip install pymetis"):
        configure("sampler=cluster")


def test_walks_go_to_the_nodes_that_send_messages_and_end_where_there_are_none():
    path = build_adjacency(np.arange(5), np.arange(1, 6), 6)  # 0 -> 1 -> ... -> 5
    rng = np.random.default_rng(0)
    assert Walks(path, np.array([4]), 3, 2).draw(rng).tolist() == [2, 3, 4]
    assert Walks(path, np.array([1]), 3, 4).draw(rng).tolist() == [0, 1]


def test_the_papers_factors_make_a_hop_unbiased_and_ours_keep_the_degrees():
    adjacency, rng = awkward_graph(0, edges=200, weighted=True), np.random.default_rng(1)
    walks = Walks(adjacency, np.arange(40), roots=8, length=2)
    frequencies = Frequencies(walks, coverage=1000)
    sums, draws, degrees = np.zeros((40, 40)), np.zeros((40, 1)), adjacency.sum(axis=1)
    whole = adjacency.toarray()
    for _ in range(1000):
        nodes = walks.draw(rng)
        part = whole[np.ix_(nodes, nodes)]
        sums[np.ix_(nodes, nodes)] += part * frequencies.factors(nodes, False).toarray()
        draws[nodes] += 1
    assert np.abs(sums / draws - whole).sum() < 0.07 * whole.sum()

    kept = (part * frequencies.factors(nodes, True).toarray()).sum(axis=1)
    has_neighbours = part.sum(axis=1) > part.diagonal()
    np.testing.assert_allclose(kept[has_neighbours], degrees[nodes][has_neighbours], rtol=1e-5)


@pytest.mark.parametrize("sampler", [CLUSTER, f"{SAINT} sampler.coverage=200"])
def test_each_training_node_counts_in_the_loss_as_it_does_in_full_batch(sampler):
    trainer = trainer_for(f"{sampler} trainer.class_weights=true")
    steps = [step for _ in range(100) for step in steps_of(trainer)]
    counted = np.zeros(200)
    for step in steps:
        counted[step.batch.targets] += step.share * step.loss_weights.numpy() / len(steps)
    weights = trainer.objective.node_weights()[trainer.train]
    ratios = counted[trainer.train] / (weights / weights.sum())
    assert ratios.mean() == pytest.approx(1, abs=0.03) and ratios.std() < 0.15


@pytest.mark.parametrize("task", ["classification", "multilabel", "regression"])
def test_node_losses_average_to_the_loss(task):
    graph, rng = tiny_graph(), np.random.default_rng(0)
    values = {"multilabel": rng.random((200, 3)) < 0.5, "regression": rng.random((200, 1))}
    if task in values:
        classes = list("abc"[: values[task].shape[1]])
        graph = replace(
            graph, task=task, values=values[task], classes=classes, labels=0 * graph.labels
        )
    trainer = trainer_for(f"{CLUSTER} trainer.class_weights={task == 'classification'}", graph)
    step = steps_of(trainer)[0]
    outputs, goals = trainer.model(step.batch), trainer.goals[step.batch.targets]
    weighted = trainer.objective.weighted_loss(outputs, goals, step.loss_weights)
    torch.testing.assert_close(weighted, trainer.objective.loss(outputs, goals))


@pytest.mark.parametrize("sampler", [CLUSTER, SAINT])
def test_a_team_shares_out_the_subgraphs_of_one_process(sampler):
    batches = (trainer := trainer_for(sampler)).batches

    def taken(team):
        batches.setup = replace(batches.setup, team=team)
        torch.manual_seed(1)
        return [(step.batch.sources.tolist(), step.share) for step in steps_of(trainer)]

    alone = taken(Team())
    size = len(alone) - 1  # So the second round has one subgraph.
    first, second = zip(*(taken(Team(rank, size)) for rank in range(size)), strict=True)
    assert size > 1 and list(first) == alone[:-1]
    assert second[0] == (alone[-1][0], pytest.approx(size * alone[-1][1]))
    assert all(share == 0 for _, share in second[1:])


@pytest.mark.parametrize(
    "sampler", ["cluster sampler.parts_per_batch=3", "saint sampler.roots=300"]
)
def test_a_deep_model_learns_cora(sampler, real, cli):
    real("Planetoid")
    words = "model=appnp dataset=cora dataset.normalize=none split=full trainer.epochs=10"
    cli(*f"{words} sampler={sampler} workers=1 hydra.run.dir=run".split())
    assert result_in("run")["summary"]["val_acc"]["mean"] > 0.84


@pytest.mark.parametrize("sampler", [CLUSTER, SAINT])
@pytest.mark.parametrize("model", ["gin", "gat", "sage model.aggregation=max"])
def test_edge_weights_change_nothing_for_a_model_that_ignores_them(model, sampler):
    weighted = tiny_graph().adjacency.copy()
    weighted.data = np.random.default_rng(0).choice(np.float32([0.2, 5]), weighted.nnz)
    outputs = []
    for graph in (tiny_graph(), replace(tiny_graph(), adjacency=weighted)):
        trainer = trainer_for(f"model={model} {sampler}", graph)
        outputs.append(trainer.model.eval()(steps_of(trainer)[0].batch))
    torch.testing.assert_close(*outputs)


@pytest.mark.parametrize("sampler", [CLUSTER, SAINT])
@pytest.mark.parametrize("model", ["gin", "gcn model.normalize=none"])
def test_a_plain_sum_is_as_large_in_a_subgraph_as_in_the_graph(model, sampler):
    batch = steps_of(trainer_for(f"model={model} {sampler}"))[0].batch
    matrix = batch.blocks[0].edges.to_dense().numpy()
    has_neighbour = np.count_nonzero(matrix, axis=1) > 1
    whole = without_self_loops(tiny_graph().adjacency).sum(axis=1)[batch.sources.numpy()]
    assert has_neighbour.any()
    np.testing.assert_allclose(
        (matrix.sum(1) - matrix.diagonal())[has_neighbour], whole[has_neighbour], rtol=1e-5
    )
