import pickle
import re
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas
import pytest
from conftest import ROOT
from example_frames import COUNT, example, train
from helpers import TINY
from pandas.testing import assert_frame_equal, assert_series_equal

import gnnrun
from gnnrun import GnnrunError

ROWS = np.arange(COUNT)
IDS = {
    "int32": ROWS.astype(np.int32),
    "huge": ROWS.astype(np.uint64) + np.uint64(2**63),
    "nullable": pandas.array(ROWS, "Int64"),
    "float": ROWS / 2,
    "digits": [str(n) for n in ROWS],
    "padded": [f" {n:03}" for n in ROWS],
    "category": pandas.Categorical([f"n{n}" for n in ROWS]),
    "zoned": pandas.date_range("2024-03-30", periods=COUNT, freq="h", tz="Europe/Paris"),
    "tuples": [(n // 8, f"c{n % 8}") for n in range(COUNT)],
    "mixed": [n if n % 2 else str(n) for n in range(COUNT)],
    "uuid": [UUID(int=n) for n in range(COUNT)],
    "dates": [date(2024, 1, 1) + timedelta(n) for n in range(COUNT)],
}
LABELS = {
    "int8": pandas.Series(ROWS % 2, dtype=np.int8),
    "gaps": pandas.Series(ROWS % 2).mask(ROWS > 50),
    "bool": pandas.Series(ROWS % 2 == 0),
    "boolean": pandas.Series(ROWS % 2 == 0, dtype="boolean").mask(ROWS > 50),
    "digits": pandas.Series(ROWS % 2).astype(str),
    "ordered": pandas.Series(pandas.Categorical.from_codes(ROWS % 2, ["lo", "hi", "top"], True)),
    "coded": pandas.Series(ROWS % 2, dtype="category").mask(ROWS > 50),
}


@pytest.mark.parametrize("kind", IDS)
def test_ids_come_back_as_they_were_given(kind):
    nodes, edges = example(IDS[kind])
    result = train(nodes, edges)
    for each in (result, gnnrun.load(result.folder)):
        assert_series_equal(each.predict()["id"], nodes["id"])


@pytest.mark.parametrize("kind", LABELS)
def test_classes_come_back_as_they_were_given(kind):
    nodes, edges = example()
    result = train(nodes.assign(topic=LABELS[kind]), edges)
    for each in (result, gnnrun.load(result.folder)):
        frame = each.predict()
        assert_series_equal(frame["label"], LABELS[kind], check_names=False)
        assert frame["predicted"].dtype == LABELS[kind].dtype
        assert frame["predicted"].isin(LABELS[kind].dropna()).all()


@pytest.mark.parametrize(
    ("columns", "task", "first_label"),
    [
        ({"price": ROWS * 1.5 + 0.25}, "regression", 0.25),
        ({"a, b": ROWS % 2 == 0, 7: (ROWS % 3 == 0).astype(int)}, "multilabel", "a, b;7"),
        ({"tags": [["x", "y"][: 2 - n % 3] for n in ROWS]}, "multilabel", "x;y"),
    ],
)
def test_other_tasks_predict_what_the_command_writes(columns, task, first_label, cli):
    nodes, edges = example()
    nodes = pandas.concat([nodes, pandas.DataFrame(columns)], axis=1)
    result = train(nodes, edges, label=list(columns))
    assert result.data.task == task and "test" in result._repr_html_()
    new_nodes = pandas.DataFrame({"id": [1], "topic": ["cats"], "size": [0.5]})
    new_nodes.to_csv("n.csv", index=False)
    frame = gnnrun.load(result.folder).predict(new_nodes=new_nodes)
    assert frame["label"][0] == first_label and pandas.isna(frame["label"][COUNT])
    cli("predict", result.folder, "new_nodes=n.csv", "out=p.csv")
    assert_frame_equal(pandas.read_csv("p.csv"), frame, check_dtype=False)


def test_a_benchmark_predicts_numbered_nodes_and_writes_nothing(tmp_path, monkeypatch):
    result = gnnrun.run(*TINY)
    with pytest.raises(GnnrunError, match="trained on tables"):
        result.predict(new_nodes=example()[0])
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.chdir(result.folder)
    frame = result.predict()
    assert frame["id"].tolist() == list(range(200))
    tested = frame[frame["split"] == "test"]
    accuracy = (tested["predicted"] == tested["label"]).mean()
    assert accuracy == pytest.approx(result.summary["test_acc"].mean)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("in_index", [False, True])
def test_new_nodes_as_frames_and_as_files_agree_with_the_command(in_index, cli):
    nodes, edges = example(ROWS.astype(np.int32))
    new_nodes = pandas.DataFrame({"id": [70, 71], "size": [0.1, 1.2]})
    new_edges = pandas.DataFrame({"source": [70, 71], "target": [0, 1]})
    new_nodes.to_csv("n.csv", index=False)
    new_edges.to_csv("e.csv", index=False)
    if in_index:
        nodes, new_nodes = (each.set_index("id").rename_axis(None) for each in (nodes, new_nodes))
    result = train(nodes, edges)
    frame = result.predict(new_nodes=new_nodes, new_edges=new_edges)
    assert frame["id"].dtype == (nodes.index if in_index else nodes["id"]).dtype
    assert frame["split"].tolist()[-2:] == ["new", "new"]
    loaded = gnnrun.load(result.folder)
    assert_frame_equal(loaded.predict(new_nodes="n.csv", new_edges=Path("e.csv")), frame)
    cli("predict", result.folder, "new_nodes=n.csv", "new_edges=e.csv", "out=p.csv")
    assert_frame_equal(pandas.read_csv("p.csv"), frame, check_dtype=False)
    assert len(result.predict(new_nodes=new_nodes, new_edges=new_edges[:0])) == COUNT + 2


def test_a_replacement_graph_keeps_its_own_ids_and_is_tested_for_shift():
    def renamed(nodes):
        return nodes.rename(columns={"size": "size, cm"})

    nodes, edges = example()
    result = train(renamed(nodes), edges)
    other, links = example([str(n) for n in ROWS])
    frame = result.predict(nodes=renamed(other), edges=links)
    assert_series_equal(frame["id"], other["id"])
    assert_series_equal(frame["predicted"], result.predict()["predicted"])
    shifted = renamed(other.assign(size=other["size"] + 50))
    with pytest.raises(GnnrunError, match="unlike the training data"):
        result.predict(nodes=shifted, edges=links)
    assert len(result.predict(nodes=shifted, edges=links, allow_shift=["size, cm"])) == COUNT


def test_a_later_frames_row_numbers_are_not_taken_for_its_ids():
    nodes, edges = example(ROWS[::-1])
    by_index = train(nodes.set_index("id").rename_axis(None), edges)
    assert_series_equal(by_index.predict(nodes=nodes, edges=edges)["id"], nodes["id"])
    result = train(*example())
    frame = result.predict(new_nodes=pandas.DataFrame({"customer": [900], "size": [0.5]}))
    assert frame["id"].iloc[-1] == 900


def test_bad_requests_get_one_message():
    nodes, edges = example()
    result = train(nodes, edges)
    dangling = pandas.DataFrame({"source": [100, 100], "target": [101, 5]})
    for arguments, message in [
        ({"new_nodes": nodes[:2]}, r"The new_nodes frame, iloc\[0\].* as nodes= and edges=\.$"),
        ({"new_nodes": pandas.DataFrame({"id": [1]})}, "The new_nodes frame has no column size"),
        ({"new_edges": dangling}, r"The new_edges frame, iloc\[1\], column target: 5 is not"),
        ({"new_nodes": "absent.csv"}, "No such file"),
        ({"nodes": nodes}, "needs both nodes= and edges="),
        ({"data": nodes}, "takes a NetworkX graph here"),
        ({"new_node": nodes}, "Did you mean new_nodes"),
        ({"allow_shift": "size"}, "no effect"),
    ]:
        with pytest.raises(GnnrunError, match=message) as caught:
            result.predict(**arguments)
        assert "parquet" not in str(caught.value)
    assert len(result.predict(new_edges=dangling, drop_dangling=True)) == COUNT
    for folder in ("absent", ".", None):
        with pytest.raises(GnnrunError, match="folder"):
            gnnrun.load(folder)


def test_a_loaded_run_imports_a_users_class_only_if_trusted():
    Path("trusted_net.py").write_text(
        "from torch_geometric.nn import GCN\nclass Net(GCN):\n    pass\n"
    )
    result = gnnrun.run(*TINY, "model=pyg", "model._target_=trusted_net.Net")
    loaded = gnnrun.load(result.folder)
    assert loaded == result == pickle.loads(pickle.dumps(result))
    with pytest.raises(GnnrunError, match="trust_code=True"):
        loaded.predict()
    assert_frame_equal(gnnrun.load(result.folder, trust_code=True).predict(), result.predict())


def test_a_notebook_shows_the_scores_and_users_text_as_text():
    nodes, edges = example()
    nodes["topic"] = nodes["topic"].replace("cats", "<b>cats</b> & [red]co")
    result = train(nodes, edges, {"dataset.name": "<i>pets</i>"})
    html = result._repr_html_()
    assert "&lt;b&gt;cats&lt;/b&gt; &amp; [red]co" in html and "&lt;i&gt;pets" in html
    assert "<b>" not in html and "<i>" not in html
    assert f"{100 * result.summary['test_acc'].mean:.1f}" in html


def test_tables_are_read_where_duckdb_refuses_to_change_its_progress_bar():
    """It does so in a notebook without ipywidgets, which it knows by IPython's settings."""
    code = """
import sys, types
ipython = types.ModuleType("IPython")
ipython.get_ipython = lambda: types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules |= {"IPython": ipython, "ipywidgets": None}
from gnnrun.data.tables.database import connect
print(connect().execute("SELECT current_setting('enable_progress_bar')").fetchall())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "[(False,)]", done.stderr


def test_the_examples_in_the_docs_run():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert len(names["merged"]) == len(names["nodes"])
    assert names["later"]["split"].iloc[-1] == "new"
    assert set(names["clubs"]["predicted"]) == {"Mr. Hi", "Officer"}
