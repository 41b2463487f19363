"""Users' own node and edge tables."""

import gzip
import re
from pathlib import Path

import duckdb
import numpy as np
import pandas
import pytest
from helpers import result_in, tables
from scipy import sparse

from gnnrun.data.graph import TEST, TRAIN, VAL
from gnnrun.errors import GnnrunError

NODES = """\
id,topic,score,city
007,Café,1.5,Oslo
7,Math,-0.25,"Köln, DE"
a b,Math,,Oslo
=x,,1200.5,"Köln, DE"
"""
EDGES = "source,target,weight\n007,7,0.5\na b,7,2\n=x,007,1\n"


def assert_is_the_clean_graph(graph):
    assert graph.ids.tolist() == ["007", "7", "a b", "=x"]
    assert (graph.classes, graph.labels.tolist()) == (["Café", "Math"], [0, 1, 1, -1])
    assert graph.adjacency.toarray().tolist() == [[0, 0, 0, 1], [0.5, 0, 2, 0], [0] * 4, [0] * 4]
    scores = np.array([1.5, -0.25, np.nan, 1200.5])
    scaled = np.nan_to_num((scores - np.nanmean(scores)) / np.nanstd(scores))
    expected = np.stack([scaled, [0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]], axis=1)
    np.testing.assert_allclose(graph.features, expected, rtol=1e-5)


def european(text):
    return re.sub(r",(?! )", ";", text).replace(".", ",")


SAVED_AS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: re.sub(r",(?! )", "\t", text),
    "decimal commas": european,
    "grouped thousands": lambda text: european(text).replace("1200", "1.200"),
    "english thousands": lambda text: text.replace("1200.5", '"1,200.50"'),
    "title rows": lambda text: "Export of 2 March\nOwner: me, or you\n\n" + text,
    "comments": lambda text: "# made by hand\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n", 2) + "\n\n",
    "stray spaces": lambda text: text.replace("7,", " 7 , ").replace("0 7", "07"),
    "header case": lambda text: re.sub(r"^.*", lambda header: header[0].upper(), text),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "spellings": lambda text: text.replace("b,Math,,Oslo", "b,Math,NA,OSLO"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(save):
    assert_is_the_clean_graph(tables(save(NODES), save(EDGES)))


def test_other_formats():
    assert_is_the_clean_graph(
        tables(gzip.compress(NODES.encode()), gzip.compress(EDGES.encode()), suffix=".csv.gz")
    )
    assert_is_the_clean_graph(tables(NODES.encode("cp1252"), EDGES, "dataset.encoding=cp1252"))
    tables(NODES, EDGES)
    for name in "ne":
        frame = pandas.read_csv(f"{name}.csv", dtype={"id": str, "source": str, "target": str})
        duckdb.from_df(frame).write_parquet(f"{name}.parquet")
        with pandas.ExcelWriter(f"{name}.xlsx") as book:
            frame.to_excel(book, index=False)
            for cell in (
                cell for row in book.sheets["Sheet1"] for cell in row if cell.value == "=x"
            ):
                cell.data_type = "s"
    for suffix in (".parquet", ".xlsx"):
        assert_is_the_clean_graph(tables(None, None, suffix=suffix))


@pytest.mark.parametrize(
    "edges",
    [
        "1 2\n3  2\n",
        "# Nodes: 3, Edges: 2\n# From To\n1\t2\n3\t2\n",
        "a,b\n1,2\n3,2\n",
        "~id,~to,~from\n1,2,1\n2,2,3\n",
        ",citer,citee\n0,1,2\n1,3,2\n",
        "kind,left,right\nx,1,2\ny,3,2\n",
    ],
)
def test_edge_columns_by_name_or_position(edges):
    graph = tables("node topic\n3 a\n1 b\n2 a\n", edges)
    assert graph.adjacency.toarray().tolist() == [[0, 0, 0], [0, 0, 0], [1, 1, 0]]
    assert not graph.weighted


def test_the_edges_show_which_column_is_the_id():
    graph = tables(
        ",user_id,team_id,topic\n0,u1,t1,a\n1,u2,t1,b\n2,u3,t2,b\n",
        "u1,u3,2.5\nu1,u2,0.5\nu2,u3,1\n",
    )
    assert graph.ids.tolist() == ["u1", "u2", "u3"]
    assert graph.adjacency[2, 0] == 2.5


NAMES = "id,topic\n" + "".join(f"{i},name {i}\n" for i in range(30))
ALMOST_NUMBERS = "id,topic,x\n" + "".join(
    f"{i},{i % 2},{'oops' if i == 4 else i * 1.5}\n" for i in range(30)
)


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        (
            NODES + "7,Math,1,Oslo\n",
            EDGES,
            r"n.csv, data row 5, column id: the duplicate id 7 .* row 2",
        ),
        (
            NODES,
            EDGES + "7,07,1\n",
            r"e.csv, data row 4, column target: 07 is not .*drop_dangling=true",
        ),
        (NODES, "9,7\n007,7\n", r"data row 1, .*9 is not"),
        (NODES.replace("topic", "topics"), EDGES, "no column topic .*Did you mean topics"),
        (NODES.replace("Café", "Math"), EDGES, "column topic, has a single class"),
        ("", EDGES, "n.csv is empty"),
        (NODES, "\n", "e.csv is empty"),
        ("id,topic\n", EDGES, "a header and no rows"),
        (NAMES, "1,2\n", "column topic, looks like an id, free text"),
        (ALMOST_NUMBERS, "1,2\n", "data row 5, column x: oops is not a number"),
        (NODES.encode("cp1252"), EDGES, "n.csv is not utf-8 .*dataset.encoding=cp1252"),
        ("id,node_id,topic\n1,2,a\n2,1,b\n", "1,2\n", "id and node_id could each be the node id"),
        ('id,topic,n\n1,a,"1,234"\n2,b,7\n', "1,2\n", "1,234 could be .*dataset.decimal"),
        ("id,topic\n1,a\n2,b\n3,NA\n", "1,2\n", r"NA could be a class .*dataset.unlabelled=\[NA\]"),
        (NODES + "z,Math,1,Köln, DE\n", EDGES, "data row 5, has more cells than the header"),
        ("id,topic\n1,a\n2,b\n3,?\n4,NULL\n", "1,2\n", r"dataset.unlabelled=\[\?,NULL\]"),
        ("id,topic\n1,0\n2,1\n3,-1\n", "1,2\n", "-1 could be a class"),
        (NODES + "Total,,1201.75,\n", EDGES, "a sum or a footnote"),
        (NODES + 'z,"Math,1,Oslo\ny,Math,1,Oslo\n', EDGES, "cannot be read as a table"),
        (ALMOST_NUMBERS.replace("oops", '"4'), "1,2\n", "cannot be read as a table"),
        (NODES, EDGES + "7,7,-1\n", "data row 4, column weight: a weight must be"),
        ("id,topic\n1,a\n2,b\n", "x,y,z\n1,2,1\n2,1,1\n", "Which two columns"),
        ("id,topic,split\n1,a,train\n2,b,holdout\n", "1,2\n", "holdout is not train, val, test"),
        ("id topic x\n1 a 2\n2 3\n", "1 2\n", "data row 2, lacks a cell"),
    ],
)
def test_bad_tables_name_the_cause(nodes, edges, message):
    with pytest.raises(GnnrunError, match=message):
        tables(nodes, edges)


def test_the_remedies_work():
    assert_is_the_clean_graph(tables(NODES, EDGES + "7,07,1\n", "dataset.drop_dangling=true"))
    with_na = "id,topic\n1,a\n2,b\n3,NA\n"
    assert tables(with_na, "1,2\n", "dataset.unlabelled=[NA]").labels.tolist() == [0, 1, -1]
    assert tables(with_na, "1,2\n", "dataset.unlabelled=[]").classes == ["NA", "a", "b"]
    with pytest.raises(GnnrunError, match="No label is N/A"):
        tables(with_na, "1,2\n", "dataset.unlabelled=[N/A]")
    ambiguous = 'id,topic,n\n1,a,"1,234"\n2,b,7\n'
    assert tables(ambiguous, "1,2\n", "dataset.decimal=point").features[:, 0].tolist() == [1, -1]
    assert tables(ambiguous, "1,2\n", "dataset.decimal=comma").features[:, 0].tolist() == [-1, 1]
    assert tables(
        "id,node_id,topic\n1,2,a\n2,1,b\n", "1,2\n", "dataset.id=node_id"
    ).ids.tolist() == ["2", "1"]


def test_a_footnote_is_no_node_but_a_bare_id_in_the_edges_is():
    with pytest.raises(GnnrunError, match=r"row 5, column id: Source: census looks like a sum or"):
        tables(NODES + "\nSource: census\n", EDGES)
    assert tables(NODES + "newcomer\n", EDGES + "newcomer,7,1\n").ids[-1] == "newcomer"


def saved_by_pandas(frame, *overrides, **options):
    ends = {"source": frame.id.to_numpy()[1:], "target": frame.id.to_numpy()[:-1]}
    return tables(frame.to_csv(**options), pandas.DataFrame(ends).to_csv(), *overrides)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"id": rng.permutation(60) * 7 + 1000, "topic": ["a"] * 30 + ["b"] * 30}
    return pandas.DataFrame(columns | {"noise": rng.normal(size=60)})


@pytest.mark.parametrize("label", [None, "Unnamed: 0", "No."])
def test_a_filtered_index_is_no_feature(label, frame):
    kept = frame[frame.noise > -1]
    assert saved_by_pandas(kept, index_label=label).num_features == 1
    if label != "No.":
        assert saved_by_pandas(kept.sample(frac=1), index_label=label).num_features == 1


def test_ids_that_pandas_made_floats_are_the_same_ids(frame):
    expected = saved_by_pandas(frame).adjacency
    edges = pandas.read_csv("e.csv", index_col=0).astype(float).set_axis(["a", "b"], axis=1)
    assert (tables(None, edges.to_csv()).adjacency != expected).nnz == 0
    with pytest.raises(GnnrunError, match="Did you mean topic"):
        tables(None, None, "dataset.label=topc")


@pytest.mark.parametrize("spelling", ["%m/%d/%y", "%m/%d/%Y %H:%M", "%d/%m/%Y %I:%M:%S %p"])
def test_dates_as_spreadsheets_write_them(spelling, frame):
    frame["day"] = pandas.date_range("2021-11-20", periods=60, freq="3D")
    expected = saved_by_pandas(frame).features
    assert expected.shape == (60, 2)
    np.testing.assert_array_equal(saved_by_pandas(frame, date_format=spelling).features, expected)


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        ("train val", [20, 10, 30]),
        ("train", [20, 8, 32]),
        ("train test", [16, 4, 15]),
        ("val test", [35, 10, 15]),
    ],
)
def test_the_masks_that_are_given_are_honoured(given, sizes, frame):
    rows = {"train": range(20), "val": range(20, 30), "test": range(45, 60)}
    graph = saved_by_pandas(
        frame.assign(**{f"{m}_mask": frame.index.isin(rows[m]) for m in given.split()})
    )
    assert graph.num_features == 1
    assert np.bincount(graph.splits[0])[[TRAIN, VAL, TEST]].tolist() == sizes
    if "train" in given:
        assert TRAIN not in graph.splits[0, 20:]


def test_postcodes_are_categories():
    graph = tables("id,topic,zip\n1,a,02139\n2,b,10001\n3,a,02139\n4,b,10001\n", "1,2\n")
    assert graph.features.tolist() == [[0, 1], [1, 0]] * 2


def test_numbers_named_as_categories():
    nodes = "id,topic,region\n007,a,1\n7,b,2.0\na b,a,\n=x,b,2\n"
    graph = tables(nodes, EDGES, "dataset.categorical=[region]")
    assert graph.features.tolist() == [[0, 1], [1, 0], [0, 0], [1, 0]]
    assert "region: 2 categories" in graph.notes
    with pytest.raises(GnnrunError, match=r"Remove it from dataset\.categorical"):
        tables(nodes, EDGES, "dataset.categorical=[topic]")


def test_spellings_of_a_class_are_one_class():
    graph = tables("id,topic\n1,Café\n2,Café\n3,CAFE\u0301\n4,Aa\n5,AA\n", "1,2\n")
    assert (graph.classes, graph.labels.tolist()) == (["AA", "Aa", "Café"], [2, 2, 2, 1, 0])
    assert tables("id,topic\n1,10.0\n2,2\n3,nan\n4,2.0\n", "1,2\n").labels.tolist() == [1, 0, -1, 0]


def test_each_kind_of_column():
    words = ["graph", "neural", "paint", "music", "theory", "deep", "opera"]
    rows = [
        f"n{i},{i % 2},{i},x{i}y,{'ab'[i % 2]},{words[i % 7]} {words[i % 5]} {i}th,5,"
        f"{13 + i % 9}/0{1 + i % 7}/2024,{i}.5"
        for i in range(40)
    ]
    graph = tables(
        "\n".join(["id,topic,row,code,side,about,same,day,secret", *rows]),
        "n1,n2\n",
        "dataset.ignore=[secret]",
    )
    assert {
        "row, code: left out (id-like)",
        "side: 2 categories",
        "about: text, 7 words by TF-IDF",
    } <= set(graph.notes)
    assert {"same: left out (empty or constant)", "day: numeric, scaled", "secret: ignored"} <= set(
        graph.notes
    )
    assert graph.num_features == 2 + 7 + 1


def test_a_split_column_is_honoured_and_is_no_feature():
    graph = tables("id,topic,Split\n1,a,Train\n2,b,valid\n3,a,test\n4,,\n", "1,2\n")
    assert graph.splits.tolist() == [[TRAIN, VAL, TEST, 0]]
    assert "structural" in graph.notes[-1]
    masks = "id,topic,train_mask,val_mask,test_mask\n1,a,True,False,False\n2,b,0,1,0\n3,a,0,0,1\n"
    assert tables(masks, "1,2\n").splits.tolist() == [[TRAIN, VAL, TEST]]


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "sparse.npz"])
def test_features_from_a_matrix(name):
    matrix = np.arange(1, 9.0).reshape(4, 2)
    np.save("x.npy", matrix)
    np.savez("x.npz", anything=matrix)
    sparse.save_npz("sparse.npz", sparse.coo_array(matrix))
    assert (
        tables(NODES, EDGES, f"dataset.features={name}").features[:, -2:].tolist()
        == matrix.tolist()
    )
    with pytest.raises(GnnrunError, match="a row for each of the 5 nodes"):
        tables(NODES + "z,Math,1,Oslo\n", EDGES, f"dataset.features={name}")


def test_awkward_names_work_as_typed(cli):
    Path("nœuds [a] (1).csv").write_text(
        "~id,thème (l'an),x\n" + "".join(f"{i},{i % 2},{i % 3}\n" for i in range(20)), "utf-8"
    )
    Path("my edges, v2.csv").write_text("~a,~b\n1,2\n")
    words = [
        "dataset.nodes=nœuds [a] (1).csv",
        "dataset.edges=my edges, v2.csv",
        "dataset.label=thème (l'an)",
    ]
    cli(
        "dataset=csv",
        *words,
        "dataset.source=~b",
        "dataset.target=~a",
        "trainer.epochs=1",
        "hydra.run.dir=out (1)",
    )
    assert result_in("out (1)")["data"]["classes"] == ["0", "1"]
