"""Predictions for files that the model has not seen, and the files that predictions are put in."""

import re
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas
import pytest
from helpers import CSV, TINY

from gnnrun.errors import GnnrunError
from gnnrun.predict import estimates

QUICK = ("trainer.epochs=15", "hydra.run.dir=run")
ADDED = ("new_nodes=new.csv", "new_edges=new-e.csv")
REPLACED = ("dataset.nodes=all.csv", "dataset.edges=all-e.csv")


def people(first, count, seed=0):
    rng = np.random.default_rng([seed, first])
    ids = np.arange(first, first + count)
    words = rng.zipf(1.3, (count, 8))
    return pandas.DataFrame(
        {
            "id": ids,
            "topic": np.array(["a", "b"])[ids % 2],
            "income": (50 + 10 * (ids % 2) + 8 * rng.normal(size=count)).round(1),
            "tip": rng.lognormal(size=count).round(2) * (rng.random(count) < 0.3),
            "town": [f"t{n}" for n in rng.zipf(1.2, count)],
            "bio": [" ".join(f"w{word}" for word in row) for row in words],
            "day": pandas.Timestamp("2020-01-01") + pandas.to_timedelta(ids, "D"),
        }
    )


def links(ids):
    """Each node is joined to earlier ones of its class."""
    draws = {i: np.random.default_rng(i).integers(min(i, 100) // 2, size=4) for i in ids if i > 1}
    pairs = {(i, 2 * draw + i % 2) for i in draws for draw in draws[i].tolist()}
    return pandas.DataFrame(sorted(pairs), columns=["source", "target"])


def save(old, new):
    both = pandas.concat([old, new])
    for name, edges, nodes in (("n", "e", old), ("new", "new-e", new), ("all", "all-e", both)):
        nodes.to_csv(f"{name}.csv", index=False)
        links(nodes.id).to_csv(f"{edges}.csv", index=False)


def read(path):
    return pandas.read_csv(path, keep_default_na=False).set_index("id")


@pytest.mark.parametrize("columns", [["id", "topic"], ["id", "topic", "income", "town", "bio"]])
def test_new_nodes_join_the_training_graph(columns, cli):
    save(people(0, 300)[columns], people(300, 60)[columns])
    cli(*CSV, *QUICK, "runs=2")
    said = cli("predict", "run", *ADDED, "out=added.csv")
    added = read("added.csv")
    accuracy = (added.predicted == added.label)[added.split == "new"].mean()
    assert f"hidden from the model: accuracy {100 * accuracy:.1f}" in said
    assert accuracy > 0.8 and (added.split == "test").sum() == 60
    assert f"{100 * accuracy:.1f}" in cli("predict", "run", *REPLACED, "out=whole.csv")
    np.testing.assert_allclose(added.p_a, read("whole.csv").p_a, atol=1e-5)


@pytest.mark.parametrize("model", ["model=unimp", "model=label_prop", "postprocess=correct_smooth"])
def test_the_labels_of_new_nodes_are_hidden(model, cli):
    old, new = people(0, 300), people(300, 60)
    save(old, new)
    cli(*CSV, model, *QUICK[model == "model=label_prop" :])
    scores = []
    for name, labels in (("right", new.topic), ("wrong", new.topic.map({"a": "b", "b": "a"}))):
        save(old, new.assign(topic=labels))
        cli("predict", "run", *ADDED, f"out={name}.csv")
        scores.append(
            float(re.search(r"model: accuracy (\d+\.\d)", cli("predict", "run", *REPLACED))[1])
        )
    assert read("right.csv").p_a.equals(read("wrong.csv").p_a)
    assert sum(scores) == pytest.approx(100, abs=0.1)


def test_new_nodes_with_a_matrix_weights_and_a_subgraph(cli):
    old, new = people(0, 300)[["id", "topic"]], people(300, 60)[["id"]]
    save(old.assign(topic=old.topic.where(old.id > 9)), new)
    x = np.random.default_rng(0).normal(size=(360, 3)) * [1, 1000, 1]
    for name, rows in (("e", x[:300]), ("new-e", x[300:]), ("all-e", x)):
        np.save(f"{name}.npy", rows)
        pandas.read_csv(f"{name}.csv").assign(weight=0.01).to_csv(f"{name}.csv", index=False)
    cli(*CSV, *QUICK, "dataset.features=e.npy", "dataset.labelled_only=true")
    with pytest.raises(GnnrunError, match="new_features=FILE"):
        cli("predict", "run", *ADDED)
    cli("predict", "run", *ADDED, "new_features=new-e.npy", "out=added.csv")
    cli("predict", "run", *REPLACED, "dataset.features=all-e.npy", "out=whole.csv")
    cli("predict", "run", "out=own.csv")
    added, own = read("added.csv"), read("own.csv")
    np.testing.assert_allclose(added.p_a, read("whole.csv").p_a, atol=1e-5)
    assert added.split[own.index].equals(own.split)
    np.save("new-e.npy", x[300:] + np.array([0, 0, 5]))
    with pytest.raises(GnnrunError, match=r"features has a shift .* in position 2"):
        cli("predict", "run", *ADDED, "new_features=new-e.npy")


def test_requests_that_would_cut_nodes_off_are_refused(cli):
    save(people(0, 100), people(100, 5))
    cli(*CSV, *QUICK)
    for words, message in [
        (["dataset.nodes=new.csv", "dataset.drop_dangling=true"], "needs both"),
        (["dataset.edges=new-e.csv"], "needs both"),
        (["new_nodes=all.csv"], "row 1, column id: 0 is in the training graph already"),
        (["new_edges=new-e.csv"], "100 is not in column id"),
        ([*ADDED, *REPLACED], "one pair or the other"),
        (["allow_shift=[income]"], "has no effect"),
        ([*ADDED, "allow_shift=[incme]"], "Did you mean income"),
    ]:
        with pytest.raises(GnnrunError, match=message):
            cli("predict", "run", *words)
    assert "5 of the 5 new nodes are not connected" in cli("predict", "run", "new_nodes=new.csv")


def test_positions_are_not_applied_to_an_unrelated_graph(cli):
    save(people(0, 100)[["id", "topic"]], people(100, 5)[["id"]])
    cli(*CSV, *QUICK)
    cli(*CSV, "dataset.positions=false", "trainer.epochs=2", "hydra.run.dir=roles")
    pandas.DataFrame({"source": range(99), "target": range(1, 100)}).to_csv("all-e.csv")
    Path("e.csv").unlink()
    with pytest.raises(GnnrunError, match=r"dataset\.positions=false"):
        cli("predict", "run", *REPLACED)
    assert "105 nodes" in cli("predict", "roles", *REPLACED)


SHIFTS = {
    "income": lambda frame: frame.income * 0.6,
    "tip": lambda frame: frame.tip * 100,
    "town": lambda frame: "city " + frame.town,
    "bio": lambda frame: frame.bio.str.replace("w", "mot"),
}


def test_large_shifts_stop_and_fresh_samples_do_not(cli):
    old, new = people(0, 400), people(400, 200)
    save(old, new)
    cli(*CSV, *QUICK)
    for seed, count in enumerate([1, 5, 30, 30, 100, 100, 400, 3000]):
        save(old, people(400, count, seed))
        assert "shift" not in cli("predict", "run", *ADDED)
    for column, shifted in [*SHIFTS.items(), ("income", lambda _: None)]:
        save(old, new.assign(**{column: shifted}))
        with pytest.raises(GnnrunError, match=rf"{column} has a shift .*allow_shift=\[{column}\]"):
            cli("predict", "run", *ADDED)
        assert f"{column}: a shift" in cli("predict", "run", *ADDED, f"allow_shift=[{column}]")
        with pytest.raises(GnnrunError, match=f"{column} has a shift"):
            cli("predict", "run", *REPLACED)
    save(old, people(400, 3000).eval("income = income + 5"))
    assert "income: a shift" in cli("predict", "run", *ADDED)
    save(old, new[:20].eval("income = income * 100"))  # Too few rows to stop for.
    assert "income: a shift" in cli("predict", "run", *ADDED)


def test_a_column_keeps_its_unit_and_its_order_of_day_and_month(cli):
    old, new = (
        each.assign(income=each.income.astype(str) + " kg", day=each.day.dt.strftime("%d/%m/%Y"))
        for each in (people(0, 100), people(100, 2))
    )
    save(old, new)
    cli(*CSV, *QUICK)
    cli("predict", "run", *ADDED, "out=added.csv")  # 10/04/2020 and 11/04/2020.
    cli("predict", "run", *REPLACED, "out=whole.csv")
    np.testing.assert_allclose(read("added.csv").p_a, read("whole.csv").p_a, atol=1e-6)
    for change, message in [
        ({"income": "70.5 lb"}, "the unit is lb, and in training it was kg"),
        ({"day": 45000}, "day must hold dates"),
        ({"tip": "2024-01-03"}, "tip must hold numbers"),
    ]:
        save(old, new.assign(**change))
        with pytest.raises(GnnrunError, match=message):
            cli("predict", "run", *ADDED)


def test_text_joins_back_and_only_formulas_are_escaped(cli):
    safe = ["@ada", "+1555", "-x", "-1.5e-3", "-", "007", "1-2", "a=b"]
    formulas = ["=A1", "@SUM(A1)", "-2+3", "+cmd|'/c'!A0"]
    ids = [*safe, *formulas]
    pandas.DataFrame({"id": ids, "topic": ["+1", "Aa", "AA"] * 4}).to_csv("n.csv", index=False)
    Path("e.csv").write_text("source,target\n@ada,-x\n")
    cli(*CSV, "stopping=none", "stopping.keep=last", *QUICK)
    assert "apostrophe" in cli("predict", "run", "out=p.csv")
    table = pandas.read_csv("p.csv", dtype=str)
    assert table.id.tolist() == [*safe, *(f"'{text}" for text in formulas)]
    assert {"p_+1", "p_Aa", "p_AA"} < set(table) and set(table.label) == {"+1", "Aa", "AA"}
    assert "apostrophe" not in cli("predict", "run", "out=p.xlsx")
    rows = list(openpyxl.load_workbook("p.xlsx").active)[1:]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(id_, "s") for id_ in ids]
    np.testing.assert_allclose([row[2].value for row in rows], table.confidence.astype(float), 1e-6)


def test_nothing_that_a_user_made_or_edited_is_replaced(cli):
    cli(*TINY, "hydra.run.dir=run")
    commands = {
        "p.csv": ("predict", "run", "out=p.csv"),
        "e.npy": ("predict", "run", "embeddings=e.npy"),
        "paper/table.tex": ("report", "run", "out=paper"),
        "run/predictions.csv": ("predict", "run"),
        "run/table.md": ("report", "run"),
    }
    for name, words in commands.items():
        cli(*words)
        cli(*words)
        path = Path(name)
        edited = path.read_bytes() + b"\nchecked\n"
        path.write_bytes(edited)
        if len(words) == 2:
            assert f"{path.stem}-2{path.suffix}" in cli(*words)
        else:
            with pytest.raises(GnnrunError, match="holds something else"):
                cli(*words)
        assert path.read_bytes() == edited


def test_two_inputs_never_share_a_default_name(cli):
    old = people(0, 100)
    save(old, people(100, 5))
    cli(*CSV, *QUICK)
    for count in (5, 6, 5):
        save(old, people(100, count))
        cli("predict", "run", *ADDED)
    assert sorted(len(read(path)) for path in Path("run").glob("predictions*")) == [105, 106]


@pytest.mark.parametrize("model", ["model=gat", "postprocess=correct_smooth"])
def test_chunks_give_the_same_predictions(model, cli, monkeypatch):
    cli(*TINY, model, "runs=2", "hydra.run.dir=run")
    cli("predict", "run", "out=whole.csv")
    monkeypatch.setattr(estimates, "CHUNK_VALUES", 300)
    cli("predict", "run", "out=parts.csv")
    cli("predict", "run", "out=parts.parquet")
    pandas.testing.assert_frame_equal(read("parts.csv"), read("whole.csv"), atol=1e-6)
    parquet = duckdb.read_parquet("parts.parquet").df()
    np.testing.assert_allclose(parquet.confidence, read("whole.csv").confidence, atol=1e-6)
