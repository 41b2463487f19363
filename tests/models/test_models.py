"""Every family against PyG's layers, in output and gradient; and cutting against not cutting."""

import copy
import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from helpers import CPU, awkward_graph, configure, edge_index, load
from scipy import sparse
from torch.testing import assert_close

from gnnrun.config.models import LabelPropSettings
from gnnrun.models import products
from gnnrun.models.base import family_of
from gnnrun.ops.dense import has_onednn
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.sampling.neighbor import NeighborSampler
from gnnrun.training.inference import Inference
from gnnrun.training.propagation import correct_and_smooth, propagate_labels

NODES, FEATURES, HIDDEN, CLASSES = 40, 12, 16, 3
TOLERANCE = {"atol": 2e-4, "rtol": 2e-4}


class Case:
    def __init__(self, *overrides, is_sparse=False, weighted=False, nodes=NODES):
        self.options = configure(*overrides, f"model.hidden={HIDDEN}", "model.dropout=0").model
        torch.manual_seed(0)
        self.adjacency = awkward_graph(0, nodes, weighted=weighted)
        self.edges = edge_index(self.adjacency)
        self.weights = torch.from_numpy(self.adjacency.data) if weighted else None
        self.x = torch.randn(nodes, FEATURES) * (torch.rand(nodes, FEATURES) < 0.5)
        features = sparse.csr_array(self.x.numpy()) if is_sparse else self.x.numpy()
        self.graph = DeviceGraph(
            family_of(self.options).matrix(self.adjacency), features, CPU, True
        )
        self.model = family_of(self.options).build(FEATURES, CLASSES)
        for parameter in self.model.parameters():  # So that no bias is zero.
            parameter.data.uniform_(-0.5, 0.5)
        self.labels = torch.randint(-1, CLASSES, (nodes,)) if self.model.label_rate else None

    def whole(self):
        return self.model(
            self.graph.exact_batch(self.graph.all_nodes, self.model.hops), self.labels
        )

    def assert_equal(self, ours, theirs):
        """Both are functions of our model's parameters."""
        assert_close(ours, theirs, **TOLERANCE)
        direction, parameters = torch.randn_like(ours), list(self.model.parameters())
        gradients = (torch.autograd.grad(out, parameters, direction) for out in (ours, theirs))
        assert_close(*gradients, **TOLERANCE)


def call(layer, parameters, *inputs):
    """PyG's layer, on our parameters. Strict, so that it has none that we lack."""
    return torch.func.functional_call(layer, parameters, inputs, strict=True)


def linear(name, ours):
    return {f"{name}.weight": ours.weight.T} | (
        {} if ours.bias is None else {f"{name}.bias": ours.bias}
    )


def gcn(conv, x, case):
    options = case.options
    layer = pyg.GCNConv(
        *conv.linear.weight.shape,
        add_self_loops=options.self_loops,
        normalize=options.normalize != "none",
    )
    return call(
        layer,
        {"lin.weight": conv.linear.weight.T, "bias": conv.linear.bias},
        x,
        case.edges,
        case.weights,
    )


def sage(conv, x, case):
    parameters = {
        "lin_l.weight": conv.neighbours.weight.T,
        "lin_l.bias": conv.root.bias,
        "lin_r.weight": conv.root.weight.T,
    }
    return call(
        pyg.SAGEConv(*conv.root.weight.shape, case.options.aggregation), parameters, x, case.edges
    )


def gat(conv, x, case):
    layer = pyg.GATConv(
        x.shape[1],
        conv.channels,
        conv.heads,
        not conv.average,
        add_self_loops=case.options.self_loops,
    )
    scorers = {"att_src": conv.scorer[:1], "att_dst": conv.scorer[1:], "bias": conv.bias}
    return call(layer, linear("lin", conv.linear) | scorers, x, case.edges)


def gatv2(conv, x, case):
    options = {"add_self_loops": case.options.self_loops}
    layer = pyg.GATv2Conv(x.shape[1], conv.channels, conv.heads, not conv.average, **options)
    parameters = linear("lin_l", conv.as_source) | linear("lin_r", conv.as_target or conv.as_source)
    return call(layer, parameters | {"att": conv.scorer[None], "bias": conv.bias}, x, case.edges)


def gin(conv, x, case):
    activation = {"relu": torch.nn.ReLU, "elu": torch.nn.ELU}[case.options.activation]
    inner, outer = (torch.nn.Linear(*each.weight.shape) for each in (conv.inner, conv.outer))
    layer = pyg.GINConv(torch.nn.Sequential(inner, activation(), outer), 0, case.options.train_eps)
    parameters = linear("nn.0", conv.inner) | linear("nn.2", conv.outer)
    eps = torch.zeros(1) if conv.eps is None else conv.eps
    return call(layer, parameters | {"eps": eps}, x, case.edges)


def unimp(conv, x, case):
    channels = conv.key.weight.shape[1] // conv.heads
    layer = pyg.TransformerConv(x.shape[1], channels, conv.heads, not conv.average, beta=True)
    parameters = linear("lin_beta", conv.gate)
    for name in ("query", "key", "value", "skip"):
        parameters |= linear(f"lin_{name}", getattr(conv, name))
    return call(layer, parameters, x, case.edges)


def cheb(conv, x, case):
    parameters = {f"lins.{order}.weight": term.weight.T for order, term in enumerate(conv.terms)}
    layer = pyg.ChebConv(*conv.terms[0].weight.shape, case.options.degree + 1)
    inputs = x, case.edges, case.weights, None, torch.tensor(case.options.lambda_max)
    return call(layer, parameters | {"bias": conv.terms[0].bias}, *inputs)


def sgc(conv, x, case):
    layer = pyg.SGConv(*conv.linear.weight.shape, case.options.steps)
    return call(layer, linear("lin", conv.linear), x, case.edges, case.weights)


def appnp(conv, x, case):
    return pyg.APPNP(case.options.steps, case.options.alpha)(
        dense(conv.linear, x), case.edges, case.weights
    )


def dense(ours, x):
    return F.linear(x, ours.weight.T, ours.bias)


def reference(case):
    options, x = case.options, case.x
    if case.labels is not None:
        table = {"emb.weight": case.model.label_embedding}
        x = call(pyg.MaskLabel(CLASSES, FEATURES), table, x, case.labels, case.labels >= 0)
    for index, stage in enumerate(case.model.stack):
        out = (
            dense(stage.conv, x)
            if stage.conv.hops == 0
            else globals()[options.name](stage.conv, x, case)
        )
        if options.pre_linear <= index < len(case.model.stack) - 1:
            if options.residual:
                projects = options.residual == "linear" or x.shape != out.shape
                out = out + (dense(stage.skip, x) if projects else x)
            out = getattr(F, options.activation)(out if options.norm == "none" else stage.norm(out))
        x = out
    return x


FAMILIES = [
    "model=gcn",
    "model=gcn model.self_loops=false",
    "model=gcn model.normalize=none model.self_loops=false",
    "model=gcn model.layers=3 model.norm=batch model.residual=true model.head=true",
    "model=gcn model.layers=3 model.norm=layer model.residual=linear model.head=true",
    "model=gcn model.pre_linear=true model.norm=batch model.residual=linear model.head=true",
    "model=sage",
    "model=sage model.aggregation=max",
    "model=sage model.layers=3 model.norm=layer model.residual=linear",
    "model=sage model.aggregation=max model.residual=linear",
    "model=gat model.attention_dropout=0",
    "model=gat model.heads=1 model.activation=relu model.norm=batch model.residual=linear",
    "model=gat model.heads=2 model.output_heads=3 model.self_loops=false model.norm=batch",
    "model=gatv2",
    "model=gatv2 model.output_heads=3 model.self_loops=false model.share_weights=true",
    "model=gin",
    "model=gin model.train_eps=true model.activation=elu model.norm=batch model.residual=linear",
    "model=unimp model.attention_dropout=0",
    "model=mlp model.layers=3 model.residual=true",
    "model=cheb model.degree=1",
    "model=cheb model.degree=4 model.lambda_max=1.7 model.residual=true",
    "model=sgc model.steps=3",
    "model=appnp model.steps=4 model.norm=batch",
]
OTHERS = [
    "model=gcnii model.layers=3",
    "model=gat model.original=true",
    "model=unimp model.original=true model.attention_dropout=0",
    "model=gcn model.normalize=row",
    "model=pyg model._target_=torch_geometric.nn.GraphSAGE",
]


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("overrides", FAMILIES)
def test_equals_pyg(overrides, is_sparse):
    case = Case(*overrides.split(), is_sparse=is_sparse)
    case.assert_equal(case.whole(), reference(case))


@pytest.mark.parametrize("overrides", FAMILIES)
def test_equals_pyg_on_the_routes_of_large_graphs(overrides, monkeypatch):
    monkeypatch.setattr("gnnrun.ops.dropout.KERNEL_FROM", 0)
    monkeypatch.setattr("gnnrun.ops.dense.ONEDNN_FROM", 0)
    monkeypatch.setattr("gnnrun.ops.dense.ONEDNN_NARROWEST", 0)
    monkeypatch.setattr("gnnrun.ops.dense.onednn_is_faster", has_onednn)
    case = Case(*overrides.split())
    case.assert_equal(case.whole(), reference(case))


@pytest.mark.parametrize("aggregates_first", [False, True])
@pytest.mark.parametrize("is_sampled", [False, True])
def test_neighbours_and_self_in_either_order(aggregates_first, is_sampled, monkeypatch):
    monkeypatch.setattr(products, "aggregating_first_is_cheaper", lambda *_, **__: aggregates_first)
    graph = Case("model=sage", weighted=True).graph
    targets = np.array([0, 7, 31, NODES - 1])
    if is_sampled:
        (block,) = NeighborSampler(graph, [3]).sample(targets, np.random.default_rng(0)).blocks
    else:
        _, (block,) = graph.cut(targets, 1)
    x = torch.randn(block.edges.shape[1], 5, requires_grad=True)
    of_neighbours, own = torch.randn(2, 5, 7)
    ours = products.neighbours_and_self(block, x, of_neighbours, own)
    plain = block.edges.to_dense() @ x @ of_neighbours + block.targets(x) @ own
    direction = torch.randn_like(ours)
    results = ([out, *torch.autograd.grad(out, x, direction)] for out in (ours, plain))
    assert_close(*results, **TOLERANCE)


@pytest.mark.parametrize("name", ["gcn", "sgc", "appnp", "cheb", "gin"])
def test_edge_weights_equal_pyg(name):
    case = Case(f"model={name}", weighted=True)
    case.assert_equal(case.whole(), reference(case))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_gcnii_equals_pyg(is_sparse):
    case = Case("model=gcnii", "model.layers=4", is_sparse=is_sparse)
    first, deep, head = case.model.stack
    x = initial = dense(first.conv, case.x).relu()
    for depth, weight in enumerate(deep.weights, start=1):
        layer = pyg.GCN2Conv(HIDDEN, 0.1, 0.5, depth)
        assert layer.beta == math.log(0.5 / depth + 1)
        x = call(layer, {"weight1": weight}, x, initial, case.edges).relu()
    case.assert_equal(case.whole(), dense(head, x))


def test_row_and_after_normalisation():
    adjacency = sparse.csr_array(np.float32([[0, 1, 1], [1, 0, 0], [1, 0, 0]]))
    row = family_of(configure("model.normalize=row").model).matrix(adjacency).toarray()
    np.testing.assert_allclose(row, [[1 / 3] * 3, [0.5, 0.5, 0], [0.5, 0, 0.5]], rtol=1e-6)
    after, s = (
        family_of(configure("model.self_loops=after").model).matrix(adjacency).toarray(),
        0.5**0.5,
    )
    np.testing.assert_allclose(after, [[1, s, s], [s, 1, 0], [s, 0, 1]], rtol=1e-6)


@pytest.mark.parametrize("name, loops", [("citeseer", 124), ("pubmed", 3)])
def test_kipfs_recipes_build_the_matrices_of_his_code(real, name, loops):
    real("Planetoid")
    words = "experiment=kipf2017/gcn", f"dataset={name}"
    graph, plain = load(*words), load(f"dataset={name}")
    assert (graph.adjacency.trace(), plain.adjacency.trace()) == (loops, 0)
    assert graph.fingerprint == plain.fingerprint

    def symmetric(matrix):
        scale = sparse.diags_array(matrix.sum(axis=1) ** -0.5)
        return scale @ matrix @ scale

    identity = sparse.eye_array(graph.num_nodes)
    gcn = family_of(configure(*words).model).matrix(graph.adjacency)
    assert abs(gcn - symmetric(graph.adjacency + identity)).max() < 1e-6
    first_order = family_of(configure("experiment=kipf2017/first_order").model).matrix(
        graph.adjacency
    )
    assert abs(first_order + symmetric(graph.adjacency)).max() < 1e-6


def test_exact_lambda_max_scales_the_spectrum_to_one():
    adjacency = awkward_graph(1, nodes=150, edges=900)
    matrix = family_of(configure("model=cheb", "model.lambda_max=exact").model).matrix(
        adjacency.maximum(adjacency.T)
    )
    assert np.linalg.eigvalsh(matrix.toarray()).max() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_original_gat_trains_as_it_evaluates_when_nothing_is_dropped(is_sparse):
    case = Case("model=gat", "model.original=true", is_sparse=is_sparse)
    training = case.whole()
    case.model.eval()
    case.assert_equal(training, case.whole())


@pytest.mark.parametrize("overrides", FAMILIES + OTHERS)
def test_cutting_changes_nothing_in_training(overrides):
    case = Case(*overrides.split(), nodes=100)
    model = case.model
    targets = np.array([0, 7, 31, 99])
    levels = model.whole_levels if model.cuttable else model.hops + 1
    batch = case.graph.exact_batch(targets, model.hops, levels)
    # Only a model that must give outputs for every node may leave everything uncut.
    if levels <= model.hops:
        rows = [batch.x.shape[0], *(block.edges.shape[0] for block in batch.blocks)]
        assert rows[:levels] == [100] * levels
        assert rows[levels] < 100
    case.assert_equal(model(batch, case.labels), case.whole()[targets])


def test_an_mlp_takes_batch_statistics_from_training_rows_only():
    case = Case("model=mlp", "model.norm=batch")
    first = case.model.stack[0]
    case.model(case.graph.exact_batch(np.arange(10), 0, case.model.whole_levels))
    training_mean = dense(first.conv, case.x[:10]).mean(dim=0)
    assert_close(first.norm.running_mean, first.norm.momentum * training_mean)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("overrides", [each for each in FAMILIES + OTHERS if "mlp" not in each])
def test_sampling_everything_and_layerwise_inference_equal_full_batch(overrides, is_sparse):
    case = Case(*overrides.split(), is_sparse=is_sparse, nodes=100)
    model, targets = case.model.eval(), np.array([31, 0, 99, 7])
    whole = case.whole()
    sampler = NeighborSampler(case.graph, [-1] * model.hops, model.reads_in_place)
    sampled = model(sampler.sample(targets, np.random.default_rng(0)), case.labels)
    assert_close(sampled, whole[targets], **TOLERANCE)

    labels = np.full(100, -1) if case.labels is None else case.labels.numpy()
    scored, shown = np.flatnonzero(labels < 0)[::3], np.flatnonzero(labels >= 0)
    chunked = Inference(model, case.graph, labels, edge_budget=12).logits(scored, shown)
    assert_close(chunked, whole[scored], **TOLERANCE)


@pytest.mark.parametrize("budget", [None, 12])
def test_unimp_never_scores_a_node_on_its_own_label(budget):
    case = Case("model=unimp")
    labels, nodes = np.arange(NODES) % CLASSES, np.arange(NODES)
    changed = copy.copy(labels)
    changed[0] = 1  # The hub, which has a self-loop or a cycle back to itself.
    before, after = (
        Inference(case.model, case.graph, each, budget).logits(nodes, nodes)
        for each in (labels, changed)
    )
    assert torch.equal(before[0], after[0])
    assert not torch.equal(before, after)


def test_label_propagation_and_correct_and_smooth_equal_pyg():
    adjacency = awkward_graph(2)
    adjacency, nodes = adjacency.maximum(adjacency.T).tocsr(), torch.arange(0, NODES, 3)
    edges, labels = edge_index(adjacency), torch.arange(NODES) % CLASSES
    labels[nodes] = torch.arange(len(nodes)) % CLASSES

    def assert_proportional(logits, scores):
        reached = scores.sum(dim=1) > 0
        assert_close(logits.softmax(dim=1)[reached], F.normalize(scores, p=1)[reached], **TOLERANCE)

    options = LabelPropSettings(name="label_prop", steps=20, alpha=0.9, normalize="symmetric")
    ours = propagate_labels(adjacency, nodes, labels[nodes], CLASSES, options)
    assert_proportional(ours, pyg.LabelPropagation(20, 0.9)(labels, edges, nodes))

    smoothing = configure(
        "postprocess=correct_smooth", "postprocess.correct_normalize=symmetric"
    ).postprocess
    logits = torch.randn(NODES, CLASSES, generator=torch.Generator().manual_seed(0))
    theirs = pyg.CorrectAndSmooth(50, 0.87, 50, 0.81)
    corrected = theirs.correct(logits.softmax(dim=1), labels[nodes], nodes, edges)
    ours = correct_and_smooth(adjacency, nodes, labels[nodes], logits, smoothing)
    assert_proportional(ours, theirs.smooth(corrected, labels[nodes], nodes, edges))
