import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from example_frames import COUNT, QUICK, example, train
from helpers import numbers, result_in

import gnnrun
from gnnrun import GnnrunError

ROWS = np.arange(COUNT)


def kinds(result):
    columns = json.loads(Path(result.folder, "encoding.json").read_text())["columns"]
    return {column["name"]: column["kind"] for column in columns}


def test_frames_give_what_their_files_give_and_are_left_as_they_were(cli):
    nodes, edges = example()
    nodes.to_csv("n.csv", index=False)
    edges.to_csv("e.csv", index=False)
    words = "dataset=csv dataset.nodes=n.csv dataset.edges=e.csv dataset.label=topic"
    cli(*words.split(), "trainer.epochs=3", "hydra.run.dir=files")
    for given in [(nodes, edges), ("n.csv", Path("e.csv")), (nodes, "e.csv"), ("n.csv", edges)]:
        result = train(*given)
        assert numbers(result.folder) == numbers("files")
        assert result.data.fingerprint == result_in("files")["data"]["fingerprint"]
    assert nodes.equals(example()[0]) and edges.equals(example()[1])


def test_a_moved_folder_resumes_and_predicts_though_another_run_took_its_place(cli):
    nodes, edges = example()
    expected = train(nodes, edges, "hydra.run.dir=run", runs=2).predict()
    before = numbers("run")
    shutil.move("run", "moved [1]")
    train(nodes.assign(size=-nodes["size"]), edges, "hydra.run.dir=run")
    shutil.rmtree("moved [1]/seed-1")
    Path("moved [1]/result.json").unlink()
    cli("resume", "moved [1]")
    assert numbers("moved [1]") == before
    cli("predict", "moved [1]", "out=p.csv")
    pandas.testing.assert_frame_equal(pandas.read_csv("p.csv"), expected, check_dtype=False)
    pandas.testing.assert_frame_equal(gnnrun.load("moved [1]").predict(), expected)


@pytest.mark.parametrize(
    "reshape",
    [
        lambda nodes: nodes.set_index("id"),
        lambda nodes: nodes.set_index("id", drop=False),
        lambda nodes: nodes.set_index("id").rename_axis("customer"),
        lambda nodes: nodes.set_index("id").rename_axis(None),
        lambda nodes: nodes.set_index(["id", "topic"]),
        lambda nodes: nodes.rename(columns={"id": "customer"}),
        lambda nodes: nodes.rename(columns={"id": "customer"}).set_axis(ROWS % 30),
        lambda nodes: nodes.set_axis(ROWS[::-1] + 100),
    ],
)
def test_the_id_is_found_and_no_index_becomes_a_feature(reshape):
    nodes, edges = example()
    assert train(reshape(nodes), edges).data.fingerprint == train(nodes, edges).data.fingerprint


def test_a_filtered_range_index_holds_the_ids():
    nodes, edges = example(ROWS)
    nodes = nodes.drop(columns="id")[ROWS % 7 > 0]
    result = train(nodes, edges, "dataset.drop_dangling=true")
    assert result.predict()["id"].tolist() == nodes.index.tolist()


def test_an_index_and_a_column_that_both_fit_the_edges_get_a_question():
    nodes, edges = example(ROWS[::-1])
    nodes = nodes.rename(columns={"id": "customer"})
    with pytest.raises(GnnrunError, match="index and customer could each be the node id"):
        train(nodes, edges)
    assert train(nodes, edges, {"dataset.id": "index"}).predict()["id"][0] == 0
    assert train(nodes, edges, {"dataset.id": "customer"}).predict()["id"][0] == COUNT - 1
    nodes, edges = example(ROWS + 1)
    assert train(nodes.rename(columns={"id": "customer"}), edges).predict()["id"][0] == 1


def test_each_kind_of_column_becomes_the_right_feature():
    rng = np.random.default_rng(1)
    nodes, edges = example()
    amounts, gaps = rng.integers(50, size=COUNT), ROWS % 9 == 0
    times = pandas.Timestamp("2024-03-01", tz="Asia/Tokyo") + pandas.to_timedelta(amounts, "D")
    columns = {
        "nullable": ("number", pandas.Series(amounts, dtype="Int64").mask(gaps)),
        "boxed": ("number", pandas.Series(amounts, dtype=object).mask(gaps, None)),
        "mixed": ("number", [str(n) if n % 2 else n / 2 for n in amounts]),
        "half": ("number", amounts.astype(np.float16)),
        "sparse": ("number", pandas.arrays.SparseArray(amounts % 3)),
        "zoned": ("number", times),
        "zones": ("number", [t.tz_convert("UTC") if t.day % 2 else t for t in times]),
        "days": ("number", times.date),
        "months": ("number", times.tz_localize(None).to_period("M")),
        "wait": ("number", pandas.to_timedelta(amounts, "h")),
        "flag": ("category", pandas.Series(amounts > 20, dtype="boolean").mask(gaps)),
        "region": ("category", pandas.Categorical(amounts % 5)),
        "grade": ("number", pandas.Categorical(amounts % 5, ordered=True)),
        "colour": ("category", pandas.Categorical(np.array(["red", "blue", None])[amounts % 3])),
        "band": ("category", pandas.cut(amounts, 3)),
        "vector": ("vector", [None, *rng.normal(size=(COUNT - 1, 1200)).astype(np.float32)]),
        "listed": ("vector", rng.normal(size=(COUNT, 3)).tolist()),
        "counts": ("vector", list(rng.integers(3, size=(COUNT, 1100)))),
        "tags": ("set", [["it's", "a, b", "c"][: n % 4] for n in amounts]),
        "bag": ("set", [{"x", "y"} if n % 2 else ("z",) for n in amounts]),
    }
    result = train(nodes.assign(**{name: each[1] for name, each in columns.items()}), edges)
    assert kinds(result) == {"size": "number"} | {name: each[0] for name, each in columns.items()}
    assert result.data.features > 2300


NAMES = ["a,b", "it's", 'say "hi"', "[x]", "${x}", "null", "back\\", "é = ü", 7, ("a", 1)]


@pytest.mark.parametrize("name", NAMES)
def test_any_name_works_in_settings(name):
    nodes, edges = example()
    labelled = nodes.set_axis(pandas.Index(["id", name, "size"], tupleize_cols=False), axis=1)
    assert train(labelled, edges, label=name).data.classes == ["cats", "dogs"]
    nodes[name] = ROWS % 7
    result = train(nodes, edges, {"dataset.ignore": [name]})
    assert list(kinds(result)) == ["size"]


def test_the_stored_command_runs_again(cli):
    nodes, edges = example()
    nodes = nodes.rename(columns={"topic": "[topic]"})
    ignored = ["a, b", "it's [x]"]
    result = train(
        nodes.assign(**dict.fromkeys(ignored, ROWS % 7)),
        edges,
        {"dataset.ignore": ignored},
        label="[topic]",
    )
    cli(*result.overrides, "hydra.run.dir=again")
    assert numbers("again") == numbers(result.folder)


def test_columns_may_share_a_name():
    nodes, edges = example()
    nodes = pandas.concat([nodes, nodes["size"] ** 2, nodes["size"].abs().rename("Size")], axis=1)
    result = train(nodes, edges)
    assert result.data.features == 3 and list(kinds(result)) == ["size", "Size"]
    with pytest.raises(GnnrunError, match="The nodes frame has 2 columns named size"):
        train(nodes, edges, label="size")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, e: {"label": "topik"}, "The nodes frame has no column topik.*mean topic"),
        (lambda n, e: {"label": None}, "Say what to predict"),
        (lambda n, e: {"nodes": n.iloc[[0, 1, 2, 1]]}, r"frame, iloc\[3\].* also in iloc\[1\]"),
        (lambda n, e: {"nodes": n[1:]}, r"edges frame, iloc\[0\].* of the nodes frame\."),
        (lambda n, e: {"nodes": n[:0]}, "The nodes frame is empty"),
        (lambda n, e: {"edges": e[:0]}, "The edges frame is empty"),
        (lambda n, e: {"label": n["topic"]}, "takes a column's name"),
        (lambda n, e: {"edges": pandas.DataFrame()}, "The edges frame has no columns"),
        (lambda n, e: {"nodes": n.assign(note="\ud800")}, "The nodes frame cannot be saved"),
        (lambda n, e: {"edges": e.to_numpy()}, "edges= takes a pandas DataFrame .* numpy.ndarray"),
        (lambda n, e: {"edges": None}, "needs both nodes= and edges="),
        (lambda n, e: {"edges": "absent.csv"}, "No such file or directory: .*absent.csv"),
        (lambda n, e: {"dataset": "cora"}, "Give either nodes= and edges= or dataset="),
        (lambda n, e: {"dataset.features": np.eye(3)}, "cannot be a ndarray"),
        (lambda n, e: {"data": n}, "Name the tables"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(change, message):
    nodes, edges = example()
    arguments = {"nodes": nodes, "edges": edges, "label": "topic"} | change(nodes, edges)
    with pytest.raises(GnnrunError, match=message) as caught:
        gnnrun.run(QUICK, **arguments)
    assert "parquet" not in str(caught.value)
    assert not list(Path().iterdir())


def test_a_folder_that_exists_keeps_what_it_has():
    nodes, edges = example()
    Path("mine").mkdir()
    Path("mine/given-edges.parquet").write_text("mine")
    with pytest.raises(GnnrunError, match="would replace"):
        train(nodes, edges, "hydra.run.dir=mine")
    assert [path.read_text() for path in Path("mine").iterdir()] == ["mine"]


def test_importing_loads_no_slow_library():
    code = "import gnnrun, sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "gnnrun" in loaded.split()
    assert {"pandas", "numpy", "torch", "hydra", "duckdb", "networkx"}.isdisjoint(loaded.split())
