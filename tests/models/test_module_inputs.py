"""What a user's module is given: edge weights and features that match its edges, and sizes."""

import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from helpers import CSV, TINY, numbers, result_in
from torch_geometric.data import Data

import gnnrun
from gnnrun import GnnrunError
from gnnrun.compose.catalog import Catalog

NODES = 60
MODULES = """
import torch
from torch_geometric.nn import GCNConv, Linear

CALLS = []

class Spy(torch.nn.Module):
    def __init__(self, out_channels, edge_dim=None):
        super().__init__()
        self.out, self.edge_dim = Linear(-1, out_channels), edge_dim

    def forward(self, x, edge_index, edge_weight=None, edge_attr=None, n_id=None):
        assert edge_attr is None or edge_attr.shape == (edge_index.shape[1], self.edge_dim)
        if not (x == 1).all():  # Not the call that sizes the lazy layer.
            CALLS.append((self.training, n_id[edge_index], edge_weight, edge_attr))
        return self.out(x)

class Needy(torch.nn.Module):
    def __init__(self, in_channels, out_channels, edge_dim):
        super().__init__()
        self.conv, self.edge = GCNConv(in_channels, out_channels), torch.nn.Linear(edge_dim, 1)

    def forward(self, x, edge_index, edge_weight, edge_attr):
        return self.conv(x, edge_index, edge_weight * self.edge(edge_attr).sigmoid()[:, 0])

class Table(torch.nn.Module):
    def __init__(self, in_channels, out_channels, num_nodes):
        super().__init__()
        self.own = torch.nn.Parameter(torch.randn(num_nodes, in_channels))
        self.conv = GCNConv(in_channels, out_channels, normalize=False)

    def forward(self, x, edge_index):
        return self.conv(x + self.own, edge_index)

class IndexedTable(Table):
    def forward(self, x, edge_index, n_id):
        return self.conv(x + self.own[n_id], edge_index)

class Penalised(torch.nn.Module):
    def __init__(self, in_channels, out_channels, kind):
        super().__init__()
        self.out, self.kind = torch.nn.Linear(in_channels, out_channels), kind
        self.spare = torch.nn.Parameter(torch.zeros(1))

    def forward(self, x, edge_index):
        extra = {"tensor": (self.spare - 3) ** 2, "zero": 0, "rows": x}[self.kind]
        return self.out(x), extra
"""
TABLES = (*CSV, "trainer.epochs=2", "dataset.scale=false")
SPY = ("model=pyg", "model._target_=modules.Spy")
SAMPLERS = [f"sampler={name}" for name in Catalog().options("sampler")]
SMALL_BATCHES = ("sampler=neighbor", "sampler.fanouts=2", "sampler.batch_size=16")


@pytest.fixture(autouse=True)
def modules(sandbox):
    Path("modules.py").write_text(MODULES)
    yield
    sys.modules.pop("modules", None)


@pytest.fixture
def edges(sandbox):
    """With repeats, both directions, self-loops, a weight of 0 and a part that lies apart."""
    rng = np.random.default_rng(0)
    ids = np.arange(NODES)
    topics = np.where(ids % 7 == 3, "", np.array(["a", "b"])[ids % 2])
    nodes = pandas.DataFrame({"id": ids, "topic": topics, "size": rng.normal(size=NODES)})
    nodes.to_csv("n.csv", index=False)
    ends = np.vstack([rng.integers(4, NODES, size=(400, 2)), [[0, 1], [1, 2], [9, 9]]])
    table = pandas.DataFrame(ends, columns=["source", "target"])
    table["weight"] = rng.integers(1, 9, len(table))
    table.loc[400, "weight"] = 0
    table["km"] = rng.normal(size=len(table)).round(3)
    table["kind"] = rng.choice(["road", "rail"], len(table), p=[0.7, 0.3])
    table.to_csv("e.csv", index=False)
    return table


def expected_rows(table, trained, undirected=True):
    """By (source, target): the weight, then km as it is scaled, then road and rail."""
    km = (table.km - trained.km.mean()) / trained.km.std(ddof=0)
    table = table.assign(km=km, road=table.kind == "road", rail=table.kind == "rail")
    how = {"weight": "sum", "km": "mean", "road": "mean", "rail": "mean"}
    merged = table[table.weight > 0].groupby(["source", "target"]).agg(how)
    given = dict(zip(merged.index, merged.to_numpy().tolist(), strict=True))
    if not undirected:
        return given
    rows = {(target, source): row for (source, target), row in given.items()} | given
    return {ends: [max(row[0], rows[ends[::-1]][0]), *row[1:]] for ends, row in rows.items()}


def assert_calls_match(expected, ids):
    calls = sys.modules["modules"].CALLS
    assert calls
    for _, ends, weight, attr in calls:
        wanted = np.reshape([expected[tuple(pair)] for pair in ids[ends.numpy()].T], (-1, 4))
        np.testing.assert_allclose(torch.cat([weight[:, None], attr], 1), wanted, atol=1e-5)
    whole = ids[calls[-1][1].numpy()].T
    assert len(whole) == sum({s, t} <= set(ids) for s, t in expected)
    calls.clear()


@pytest.mark.parametrize(
    "overrides",
    [
        *SAMPLERS,
        "sampler=cluster sampler.parts=4 sampler.parts_per_batch=2",
        "sampler=saint sampler.roots=8 sampler.inductive=true",
        "dataset.undirected=false dataset.drop_self_loops=true",
        f"{' '.join(SMALL_BATCHES)} sampler.inductive=true",
        f"{' '.join(SMALL_BATCHES)} dataset.labelled_only=true dataset.largest_component=true",
    ],
)
def test_weights_and_features_follow_their_edges(overrides, edges, cli):
    output = cli(*TABLES, *SPY, *overrides.split(), "hydra.run.dir=run")
    assert "edge column kind: 2 categories" in output and "ignores the edge" not in output
    expected = expected_rows(edges, edges, "undirected=false" not in overrides)
    if "drop_self_loops" in overrides:
        expected = {ends: row for ends, row in expected.items() if ends[0] != ends[1]}
    cli("predict", "run", "--trust-code", "out=p.csv")
    assert_calls_match(expected, pandas.read_csv("p.csv").id.to_numpy())


def test_new_edges_are_encoded_as_in_training(edges, cli):
    cli(*TABLES, *SPY, "hydra.run.dir=run")
    sys.modules["modules"].CALLS.clear()
    Path("new.csv").write_text("id,size\n60,0.5\n")
    again = edges.iloc[[0]].assign(weight=20, km=1.5)
    added = pandas.concat([again, again.assign(source=60, kind="rail")])
    added[["kind", "km", "weight", "source", "target"]].to_csv("more.csv", index=False)
    cli("predict", "run", "--trust-code", "new_nodes=new.csv", "new_edges=more.csv")
    is_replaced = (edges.source == edges.source[0]) & (edges.target == edges.target[0])
    grown = pandas.concat([edges[~is_replaced], added])
    assert_calls_match(expected_rows(grown, edges), np.arange(NODES + 1))

    other = edges[:200]
    other.to_csv("other.csv", index=False)
    replacement = "dataset.nodes=n.csv", "dataset.edges=other.csv"
    cli("predict", "run", "--trust-code", *replacement)
    assert_calls_match(expected_rows(other, edges), np.arange(NODES))
    other.drop(columns="km").to_csv("other.csv", index=False)
    with pytest.raises(GnnrunError, match="has no column km"):
        cli("predict", "run", "--trust-code", *replacement)
    other.assign(km=other.km * 1000 + 5000).to_csv("other.csv", index=False)
    with pytest.raises(GnnrunError, match="edge km has a shift"):
        cli("predict", "run", "--trust-code", *replacement)


def test_edge_columns_belong_to_the_models_that_read_them(edges, cli):
    cli(*TABLES, *SPY, "hydra.run.dir=both")
    assert "not used: km, kind" in cli(*TABLES, "hydra.run.dir=gcn")
    cli(*TABLES, *SPY, "dataset.ignore=[kind]", "dataset.weight=none", "hydra.run.dir=km")
    _, _, weight, attr = sys.modules["modules"].CALLS[-1]
    assert weight is None and attr.shape[1] == 1
    assert result_in("both")["data"]["fingerprint"] == result_in("gcn")["data"]["fingerprint"]

    edges.assign(km=-edges.km).to_csv("e.csv", index=False)
    cli("predict", "gcn")
    with pytest.raises(GnnrunError, match="have changed since this run began"):
        cli("predict", "both", "--trust-code")
    cli(*TABLES, *SPY, "seed=1", "hydra.run.dir=edited")
    cli("report", "both", "edited", "out=report")
    assert pandas.read_csv("report/table.csv").n.tolist() == [1, 1]


def test_a_data_object_gives_its_weights_and_edge_attr():
    torch.manual_seed(0)
    ends = torch.randint(NODES, (2, 300)).unique(dim=1)[:, torch.randperm(250)]
    weight, attr = torch.rand(250) + 1, torch.randn(250, 3)
    x, y = torch.randn(NODES, 2), torch.arange(NODES) % 2
    data = Data(x, ends, attr, y, edge_weight=weight)
    gnnrun.run(data, *SPY, *SMALL_BATCHES, "trainer.epochs=1", "dataset.scale=false", quiet=True)
    rows = torch.cat([weight[:, None], attr], 1).tolist()
    assert_calls_match(dict(zip(map(tuple, ends.T.tolist()), rows, strict=True)), np.arange(NODES))
    data.edge_attr = attr[:5]
    with pytest.raises(GnnrunError, match="one row of finite numbers for each of the 250 edges"):
        gnnrun.run(data, *SPY)


def test_a_module_that_must_have_edge_inputs_runs_on_a_graph_without_them(cli):
    cli(*TINY, "model=pyg", "model._target_=modules.Needy", "hydra.run.dir=run")
    assert torch.load("run/seed-0/checkpoint.pt")["layers.0.module.edge.weight"].shape == (1, 1)


def test_edge_inputs_are_placed_on_the_device(edges, cli, simulated):
    for target in ("Needy", "Table"):
        cli(*TABLES, *SMALL_BATCHES, "model=pyg", f"model._target_=modules.{target}")


@pytest.mark.parametrize(("name", "reads"), [("GCN", True), ("GAT", True), ("GIN", False)])
def test_pygs_models_get_the_weights_that_their_layers_support(name, reads, edges, cli):
    model = "model=pyg", f"model._target_=torch_geometric.nn.{name}"
    cli(*TABLES, *model, "hydra.run.dir=a")
    edges.assign(weight=edges.weight**2).to_csv("e.csv", index=False)
    cli(*TABLES, *model, "hydra.run.dir=b")
    assert (numbers("a") != numbers("b")) == reads
    assert result_in("a")["ignores_edge_weights"] != reads


def test_graph_inputs_can_be_withheld_and_need_no_line_in_a_users_file(edges, cli):
    Path("mine/model").mkdir(parents=True)
    settings = "name: pyg, _target_: torch_geometric.nn.GCN, layers: 1, hidden: 4, dropout: 0"
    Path("mine/model/bare.yaml").write_text(f"{{{settings}}}")
    assert "ignores the edge weights" not in cli("-cd", "mine", *TABLES, "model=bare")
    output = cli("-cd", "mine", *TABLES, "model=bare", "model.graph_inputs=false")
    assert "bare ignores the edge weights" in output


def test_a_module_with_weights_for_each_node(edges, cli):
    for name in ("Table", "IndexedTable"):
        model = "model=pyg", f"model._target_=modules.{name}"
        cli(*TABLES, *SMALL_BATCHES, *model, f"hydra.run.dir={name}")
    whole, indexed = (result_in(name)["runs"][0] for name in ("Table", "IndexedTable"))
    assert whole["val_loss"] == pytest.approx(indexed["val_loss"], rel=1e-4)
    pandas.read_csv("n.csv")[::-1].to_csv("reversed.csv", index=False)
    with pytest.raises(GnnrunError, match="has weights for each of its 60 training nodes"):
        cli("predict", "Table", "--trust-code", "dataset.nodes=reversed.csv", "dataset.edges=e.csv")


def test_an_extra_loss_is_minimised_and_is_no_part_of_validation(cli):
    model = *TINY, "model=pyg", "model._target_=modules.Penalised"
    for kind in ("tensor", "zero"):
        cli(*model, f"model.kind={kind}", "stopping.keep=last", f"hydra.run.dir={kind}")
    spare = torch.load("tensor/seed-0/checkpoint.pt")["layers.0.module.spare"]
    assert spare.item() == pytest.approx(5 * 0.01, rel=0.01)  # Five steps of Adam.
    with_extra, without = (pandas.read_csv(f"{k}/seed-0/history.csv") for k in ("tensor", "zero"))
    assert with_extra.train_loss[0] == pytest.approx(without.train_loss[0] + 9)
    assert with_extra.val_loss.equals(without.val_loss)
    assert "must be one number" in cli(*model, "model.kind=rows", status=1)
