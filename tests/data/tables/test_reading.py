"""Separators, cells that hold lists, edge layouts, ids, labels and splits in users' files."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas
import pytest
import torch
from helpers import dense, load, result_in, save_graph, tables
from torch_geometric.data import Data

import gnnrun
from gnnrun.data.graph import TEST, TRAIN, VAL
from gnnrun.errors import GnnrunError

FIVE = "id,topic\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(1, 6))
EDGE = "source,target\n1,2\n"


def with_column(cells, *overrides, name="x", separator=",", labels=None):
    ids = np.arange(len(cells))
    frame = pandas.DataFrame({"id": ids, "topic": ids % 2 if labels is None else labels})
    return tables(
        frame.assign(**{name: cells}).to_csv(index=False, sep=separator), EDGE, *overrides
    )


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_any_valid_csv_is_read_by_its_header(separator):
    rng = np.random.default_rng(0)
    pieces = ["a", "b c", ",", ";", "|", "\t", '"', "'", "#", "\n", "\\"]
    for _ in range(8):
        ids = [f"n{i}{''.join(rng.choice(pieces, 4))}z" for i in range(6)]
        nodes = pandas.DataFrame({"id": ids, "topic": list("ababab")})
        edges = pandas.DataFrame({"from": ids[1:], "to": ids[:-1]})
        graph = tables(*(each.to_csv(index=False, sep=separator) for each in (nodes, edges)))
        assert (graph.ids.tolist(), graph.adjacency.nnz) == (ids, 5)


def test_the_separator_can_be_named():
    nodes = "id:topic\n1,0:a\n2,0:b\n"
    assert tables(nodes, "1,0:2,0\n", "dataset.separator=:").ids.tolist() == ["1,0", "2,0"]
    assert tables("id;topic\na,b;x\nc,d;y\n", "a,b c,d\n".replace(" ", "\t")).adjacency[1, 0] == 1


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: ", ".join(map(str, row)),
        lambda row: ";".join(map(str, row)),
        lambda row: ";".join(map(str, row)).replace(".", ","),
        lambda row: " ".join(map(str, row)),
        lambda row: json.dumps(row.tolist()),
        str,
        lambda row: str(list(row)),
        lambda row: f"tensor({row.tolist()}, dtype=torch.float64)",
        lambda row: f"c{tuple(row.tolist())}",
    ],
)
def test_a_vector_in_a_cell_becomes_features(spell):
    vectors = np.random.default_rng(0).normal(size=(30, 12)).round(3)
    np.testing.assert_allclose(with_column([*map(spell, vectors)]).features, vectors, rtol=1e-6)


def test_vectors_with_gaps_and_of_the_wrong_length():
    cells = ["[0.5, 1]", "", "[2, -1]", "[1, 1]"]
    assert with_column(cells).features.tolist() == [[0.5, 1, 0], [0, 0, 1], [2, -1, 0], [1, 1, 0]]
    with pytest.raises(GnnrunError, match=r"row 5, column x: \[1.5\] is not a list of 2 numbers"):
        with_column([*cells, "[1.5]"])
    assert with_column([*cells, "[1.5]"], "dataset.ignore=[x]").notes[2] == "x: ignored"


def test_parquet_lists():
    duckdb.sql(
        "SELECT range AS id, range % 2 AS topic, [range / 4, -1.5] AS v, "
        "if(range < 2, ['a, b', 'c'], ['c']) AS tags FROM range(4)"
    ).write_parquet("n.parquet")
    Path("e.csv").write_text(EDGE)
    graph = load(
        "dataset=csv", "dataset.nodes=n.parquet", "dataset.edges=e.csv", "dataset.label=topic"
    )
    assert graph.features[[1, 2]].tolist() == [[0.25, -1.5, 1, 1], [0.5, -1.5, 1, 0]]


@pytest.mark.parametrize(
    ("stock", "spell"),
    [
        ([str(7 * n) for n in range(15)], ",".join),
        ([str(7 * n) for n in range(15)], " ".join),
        ([f"tag {n}" for n in range(15)], "|".join),
        ([f"tag{n}" for n in range(15)], ", ".join),
        ([f"tag{n}" for n in range(15)], lambda items: str([str(item) for item in items])),
    ],
)
def test_a_list_of_indices_or_tags_becomes_a_set(stock, spell):
    rng = np.random.default_rng(0)
    members = [rng.choice(stock, rng.integers(1, 5), replace=False) for _ in range(60)]
    graph = with_column([*map(spell, members)])
    known = np.array(graph.codebook["columns"][0]["values"])
    assert [set(known[row > 0]) for row in dense(graph.features)] == [*map(set, members)]


def test_a_grouped_number_or_a_list_is_asked_about():
    cells = ["12,345,678", "321,123", "5", "12"]
    with pytest.raises(GnnrunError, match=r"12,345,678 could be one number or a list"):
        with_column(cells)
    assert with_column(cells, "dataset.sets=[x]").num_features == 6
    assert with_column(cells, "dataset.decimal=point").num_features == 1
    assert with_column([*cells, "1,034"]).num_features == 1  # No index is written 034.


def test_points_that_may_group_thousands_are_asked_about():
    cells = ["12.000", "999", "1.500"]
    with pytest.raises(GnnrunError, match=r"the point in 12.000 could be"):
        with_column(cells, separator=";")
    assert with_column(cells, "dataset.decimal=comma", separator=";").features.argmin() == 1
    assert with_column(cells, "dataset.decimal=point", separator=";").features.argmax() == 1
    assert with_column([*cells, "0.125"], separator=";").features.argmax() == 1


@pytest.mark.parametrize("odd", ["<0.5", ">100", "n.d.", "12 kg"])
@pytest.mark.parametrize("share", [2, 12, 20])
def test_a_mostly_numeric_column_never_becomes_text(odd, share):
    cells = [odd if i < share else str(i * 1.37) for i in range(50)]
    with pytest.raises(GnnrunError, match=f"row 1, column x: {odd} is not a number"):
        with_column(cells)


def test_amounts_are_not_ids():
    amounts = np.cumsum(np.random.default_rng(0).integers(1, 4, 50))
    expected = (amounts - amounts.mean()) / amounts.std()
    for cells in (amounts, [f"{amount} kg" for amount in amounts]):
        np.testing.assert_allclose(with_column(cells).features[:, 0], expected, atol=1e-6)
    assert with_column(range(1950, 2000), name="year").num_features == 1
    assert with_column(range(1, 51), name="rank").num_features == 1
    assert "x: left out (id-like)" in with_column(range(1, 51)).notes
    assert with_column(range(1, 51), "dataset.keep=[x]").num_features == 1
    assert "town: 5 categories" in with_column([f"t{i % 45}" for i in range(50)], name="town").notes


@pytest.mark.parametrize(
    "texts", [["2", "2,000", "20", "20,000"], ["01", "1", "001"], ["1.1", "1.10", "1.0", "1"]]
)
def test_texts_that_differ_never_merge(texts):
    graph = with_column(texts * 3, "dataset.categorical=[x]", labels=texts * 3)
    assert sorted(graph.classes) == sorted(texts)
    assert len(np.unique(dense(graph.features), axis=0)) == len(texts)


@pytest.mark.parametrize("word", ["NA", "?", "Unknown"])
@pytest.mark.parametrize("others", [["a", "b", ""], ["0", "1"], ["0", "1", ""]])
def test_doubtful_labels_are_always_asked_about(word, others):
    labels = [*others, word]
    with pytest.raises(GnnrunError, match="could be a class or a missing label"):
        with_column(range(len(labels)), labels=labels)
    graph = with_column(range(len(labels)), f"dataset.unlabelled=[{word}]", labels=labels)
    assert graph.classes == others[:2]


@pytest.mark.parametrize(
    ("edges", "layout"),
    [
        (pandas.DataFrame(np.eye(5, k=1)).to_csv(index=False, header=False), "adjacency matrix"),
        (pandas.DataFrame(np.eye(5, k=1), [*"12345"], [*"12345"]).to_csv(), "adjacency matrix"),
        ("1 2 3 4\n2 3 4 5\n", "2 x E array"),
        ("1 2 3 4\n2 5\n3 4 5\n5\n", "adjacency list"),
        ("# nodes\n1 2 3\n2 3 4\n3 4 5\n4 5 1\n5 1 2\n", "adjacency list"),
        ('node,friends\n1,2\n2,"[3, 4]"\n', "adjacency list"),
        ("5 3\n1 2\n2 3\n3 4\n", "size line"),
        ("5 5 2\n1 2 0.5\n2 3 1\n", "size line"),
    ],
)
def test_other_edge_layouts_are_refused_by_name(edges, layout):
    with pytest.raises(GnnrunError, match=layout):
        tables(FIVE, edges, "dataset.drop_dangling=true")


def test_whole_weights_are_no_adjacency_list():
    graph = tables(FIVE, "1 2 1\n2 3 2\n3 4 1\n4 5 1\n5 1 3\n")
    assert (graph.adjacency.nnz, graph.adjacency[0, 4]) == (5, 3)


@pytest.mark.parametrize("ids", ["31245", "20134", "cabde"])
def test_matrix_market(ids):
    nodes = "id,topic\n" + "".join(f"{id_},{i % 2}\n" for i, id_ in enumerate(ids))
    edges = "%%MatrixMarket matrix coordinate real general\n% a note\n5 5 2\n1 2 0.5\n5 3 1.5\n"
    in_order = ids if ids.isalpha() else sorted(ids)
    graph = tables(nodes, edges)
    found = {(ids[s], ids[t]): w for (t, s), w in graph.adjacency.todok().items()}
    assert found == {(in_order[0], in_order[1]): 0.5, (in_order[4], in_order[2]): 1.5}


@pytest.mark.parametrize(
    ("nodes", "label"), [("7 0\n8 1\n9 0\n", "0"), ("u1,cat\nu2,dog\nu3,cat\n", "cat")]
)
def test_a_node_is_not_taken_for_the_header(nodes, label):
    with pytest.raises(GnnrunError, match="Add a header"):
        tables(nodes, "8,9\n" if label == "0" else "u2,u3\n", f"dataset.label={label}")


def test_numbered_columns_are_a_header():
    assert tables("0,1\n7,a\n8,b\n", "7,8\n", "dataset.label=1").num_nodes == 2


@pytest.mark.parametrize("suffix", [".json", ".graphml", ".npy", ".feather", ".csv.zip"])
def test_an_unsupported_format_is_called_that(suffix):
    with pytest.raises(GnnrunError, match="not supported"):
        tables("{}", "{}", suffix=suffix)


@pytest.mark.parametrize(
    "names", ["is_train is_val is_test", "Train Valid Test", "in_training in_dev in_test"]
)
@pytest.mark.parametrize("flags", [("False", "True"), ("0.0", "1.0"), ("no", "yes")])
def test_the_usual_spellings_of_a_split(names, flags):
    rows = [f"{i},{i % 2},{','.join(flags[i % 3 == n] for n in range(3))}\n" for i in range(6)]
    graph = tables(f"id,topic,{names.replace(' ', ',')}\n{''.join(rows)}", EDGE)
    assert graph.splits.tolist() == [[TRAIN, VAL, TEST] * 2]
    assert graph.codebook["columns"] == []


def test_columns_that_may_or_may_not_be_a_split():
    assert with_column(["train", "val", "test"] * 2, name="stage").splits is not None
    assert with_column(["train", "car", "bus"] * 2, name="mode").splits is None
    assert with_column([1, 0, 0, 1], name="is_valid").splits is None
    assert with_column(["odd", "words"] * 2, "dataset.ignore=[split]", name="split").splits is None
    with pytest.raises(GnnrunError, match="train could mark the split or be a feature"):
        with_column([1, 0, 0, 1], name="train")
    assert with_column([1, 0, 0, 1], "dataset.keep=[train]", name="train").num_features == 1
    assert with_column([1, 0, 0, 1], "dataset.split=train", name="train").splits[0, 0] == TRAIN


@pytest.mark.parametrize("pattern", ["{}_masks", "{}_mask", "{}_idx", "idx_{}"])
def test_index_arrays_are_masks(pattern):
    parts = {"train": [0, 1, 5, 7], "val": [2, 3], "test": [4, 11]}
    arrays = {pattern.format(part): nodes for part, nodes in parts.items()}
    splits = load(*save_graph(**arrays)).splits[0]
    assert [np.flatnonzero(splits == role).tolist() for role in (TRAIN, VAL, TEST)] == [
        *parts.values()
    ]
    tensors = {name.replace("masks", "mask"): torch.tensor(nodes) for name, nodes in arrays.items()}
    data = Data(torch.eye(12), torch.tensor([[0], [1]]), y=torch.arange(12) % 2, **tensors)
    gnnrun.run("trainer.epochs=1", "hydra.run.dir=run", data=data, quiet=True)
    assert result_in("run")["runs"][0]["split_sizes"] == [4, 2, 2]


@pytest.mark.parametrize(
    "spelling", ["₹{:.2f}", "USD {:,.2f}", "R$ {:.2f}", "{:.2f} km/h", "{:.2f} m2"]
)
def test_amounts_with_a_currency_or_unit(spelling):
    amounts = np.random.default_rng(0).uniform(100, 9000, 40).round(2)
    found = with_column([spelling.format(amount) for amount in amounts]).features
    np.testing.assert_array_equal(found, with_column(amounts).features)


def test_times_of_day_are_numbers():
    found = with_column([f"{hour}:30:00" for hour in range(24)]).features[:, 0]
    np.testing.assert_allclose(np.diff(found), 1 / np.arange(24).std(), rtol=1e-4)


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: f"{n % 3 + 1}.{n % 5}.{n % 2}",
        lambda n: f"192.168.{100 + n % 30}.{90 + n % 30 * 2}",
        lambda n: f"{n % 30 + 1}{'ABCDEF'[n % 6]}",
        lambda n: ["(0,10]", "(10,50]", "(50,Inf]"][n % 3],
        lambda n: ["1", "2", "3", "4", "5+"][n % 5],
        lambda n: ["Training", "Testing", "Dev"][n % 3],
    ],
)
def test_codes_that_look_like_something_else_are_categories(spell):
    (encoder,) = with_column([*map(spell, range(90))]).codebook["columns"]
    assert encoder["kind"] == "category"


def test_short_lists_of_whole_numbers_are_asked_about():
    pairs = [f"{n % 50},{50 + n * 7 % 50}" if n % 3 else str(n) for n in range(300)]
    with pytest.raises(GnnrunError, match="one number or a list"):
        with_column(pairs)
    with pytest.raises(GnnrunError, match="a vector or a set"):
        with_column([f"[{n}, {n + 5}]" for n in range(40)])


def test_a_row_number_does_not_win_over_the_id():
    nodes = pandas.DataFrame({"index": range(5), "user": [3, 0, 4, 1, 2], "topic": [*"ababa"]})
    with pytest.raises(GnnrunError, match="index and user could each be the node id"):
        tables(nodes.to_csv(index=False), EDGE)


@pytest.mark.parametrize(
    ("edges", "weights"),
    [
        ("1 2 {}\n2 5 {}\n", [1, 1]),
        ("1 2 {'weight': 0.5, 'day': 3}\n2 5 {'day': 4, 'weight': 1.5}\n", [0.5, 1.5]),
        (f"{1:.18e} {2:.18e}\n{2:.18e} {5:.18e}\n", [1, 1]),
        (",0,1\n0,1,2\n1,2,5\n", [1, 1]),
    ],
)
def test_edges_as_libraries_write_them(edges, weights):
    assert dict(tables(FIVE, edges).adjacency.todok()) == {(1, 0): weights[0], (4, 1): weights[1]}
