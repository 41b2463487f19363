import shutil
from pathlib import Path

import networkx
import pandas
import pytest
from example_frames import COUNT, QUICK, example, train
from helpers import dense, load, numbers

import gnnrun
from gnnrun import GnnrunError

WRITERS = {
    ".graphml": networkx.write_graphml,
    ".graphml.gz": networkx.write_graphml,
    ".gml": networkx.write_gml,
    ".gexf": networkx.write_gexf,
}
NAMES = [f"n{number}" for number in range(COUNT)]


def network(kind=networkx.DiGraph, ids=NAMES):
    nodes, edges = example(ids)
    graph = kind()
    graph.add_nodes_from(zip(ids, nodes.drop(columns="id").to_dict("records"), strict=True))
    graph.add_edges_from(edges.to_numpy())
    return graph


def from_file(path, *overrides):
    return "dataset=networkx", f"dataset.path={path}", "dataset.label=topic", *overrides


def test_a_graph_gives_what_its_frames_give():
    result = gnnrun.run(network(), QUICK, label="topic")
    assert numbers(result.folder) == numbers(train(*example(NAMES)).folder)
    pandas.testing.assert_series_equal(
        result.predict(network())["predicted"], result.predict()["predicted"]
    )


def test_any_hashable_is_an_id_and_attributes_may_have_any_name():
    ids = [object(), frozenset("ab"), (0, (1, 2)), 2.5, "x", *range(10, COUNT + 5)]
    graph = network(networkx.Graph, ids)
    networkx.set_node_attributes(graph, {node: n % 3 for n, node in enumerate(graph)}, "id")
    networkx.set_edge_attributes(graph, "survey", "source")
    result = gnnrun.run(QUICK, data=graph, label="topic")
    assert result.predict()["id"].tolist() == ids
    assert result.data.features == 2


@pytest.mark.parametrize(
    ("kind", "forward", "back"),
    [
        (networkx.Graph, 3, 3),
        (networkx.DiGraph, 3, 0),
        (networkx.MultiGraph, 4, 4),
        (networkx.MultiDiGraph, 4, 0),
    ],
)
def test_direction_and_parallel_edges(kind, forward, back):
    graph = network(kind)
    graph.add_edge("n0", "n2", weight=3)  # The other edges have no weight, and count as 1.
    networkx.write_graphml(graph, "g.graphml")
    as_they_are = "dataset.undirected=false"
    read = load(*from_file("g.graphml", as_they_are))
    assert dense(read.adjacency)[[2, 0], [0, 2]].tolist() == [forward, back]
    result = gnnrun.run(graph, QUICK, as_they_are, label="topic")
    assert result.data.fingerprint == read.fingerprint


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_graph_file_trains_resumes_and_predicts(suffix, cli):
    graph, path = network(), f"pets{suffix}"
    WRITERS[suffix](graph, path)
    assert "on pets" in cli(*from_file(path), "trainer.epochs=3", "hydra.run.dir=run")
    expected = numbers(train(*example(NAMES)).folder)
    shutil.rmtree("run/seed-0")
    Path("run/result.json").unlink()
    cli("resume", "run")
    assert numbers("run") == expected

    Path("n.csv").write_text("id,size\nnew,0.5\n")
    Path("e.csv").write_text("source,target\nnew,n0\n")
    cli("predict", "run", "new_nodes=n.csv", "new_edges=e.csv", "out=grown.csv")
    graph.add_node("new", size=0.5)
    graph.add_edge("new", "n0")
    WRITERS[suffix](graph, f"later{suffix}")
    cli("predict", "run", f"dataset.path=later{suffix}", "out=later.csv")
    grown, later = (
        pandas.read_csv(name).drop(columns="split") for name in ("grown.csv", "later.csv")
    )
    assert grown["id"].tolist() == [*NAMES, "new"]
    pandas.testing.assert_frame_equal(grown, later)


def test_graphml_defaults_fill_the_gaps_and_gml_may_predict_its_label():
    graph = network()
    graph.graph["node_default"] = {"topic": "cats"}
    del graph.nodes["n0"]["topic"]
    networkx.write_graphml(graph, "g.graphml")
    assert load(*from_file("g.graphml")).labels[0] == 0
    nodes = "".join(f'node [ id {n} label "{"ab"[n % 2]}" ] ' for n in range(8))
    Path("g.gml").write_text(f"graph [ {nodes} edge [ source 0 target 1 ] ]")
    assert load(*from_file("g.gml", "dataset.label=label")).classes == ["a", "b"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (from_file("bad.graphml"), "cannot be read as GRAPHML"),
        (from_file("bad.gml"), "cannot be read as GML"),
        (from_file("bad.gexf"), "cannot be read as GEXF"),
        (from_file("absent.gml"), "No such file"),
        (from_file("n.csv"), "Use dataset=csv for tables"),
        (from_file("g.gml", "dataset.label=topik"), "Did you mean topic"),
        (from_file("g.gml", "dataset.source=a"), "dataset.source is for tables"),
        (("dataset=networkx", "dataset.label=topic"), "dataset.path is required"),
        (
            ("dataset=csv", "dataset.nodes=g.gml", "dataset.edges=g.gml", "dataset.label=topic"),
            "Read it with dataset=networkx",
        ),
    ],
)
def test_bad_files_and_settings_are_refused(words, message):
    networkx.write_gml(network(), "g.gml")
    for suffix in (".graphml", ".gml", ".gexf"):
        Path(f"bad{suffix}").write_text("<graph [")
    with pytest.raises(GnnrunError, match=message):
        gnnrun.run(words)


def test_a_bad_graph_is_named_as_a_graph():
    with pytest.raises(GnnrunError, match="The graph's node table has no column club"):
        gnnrun.run(network(), label="club")
    with pytest.raises(GnnrunError, match="The graph's node table is empty"):
        gnnrun.run(networkx.Graph(), label="club")
