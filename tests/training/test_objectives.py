"""Each task, from files to predictions."""

import re
from pathlib import Path

import numpy as np
import pandas
import pytest
from helpers import CSV, TINY, load, numbers, result_in, save_graph, tables
from sklearn import metrics as reference

from gnnrun.errors import GnnrunError

N = 600
RUN = "hydra.run.dir=run"
TAGS = ("dataset.label=[a,b,c]",)
SAMPLED = "sampler=neighbor sampler.batch_size=100"


@pytest.fixture
def nodes():
    """A ring, on which every label follows from x and y. The last 50 nodes are to be predicted."""
    rng = np.random.default_rng(0)
    x, y = np.sin(np.arange(N) / 9) + 0.3 * rng.normal(size=N), np.cos(np.arange(N) / 5)
    noisy = x + 0.4 * rng.normal(size=N)
    frame = pandas.DataFrame({"id": range(N), "x": x, "y": y})
    frame["split"] = rng.choice(["train", "train", "val", "test"], N)
    labels = {
        "amount": 50_000 + 9_000 * noisy,
        "price": np.exp(8 + 2.5 * noisy),
        "rare": np.where(noisy > 1.3, "fraud", "fine"),
        "a": (noisy > 0).astype(int),
        "b": (y + 0.4 * rng.normal(size=N) > 0.3).astype(int),
        "c": (noisy + y > 1).astype(int),
    }
    pandas.DataFrame({"source": range(N), "target": np.roll(range(N), 1)}).to_csv("e.csv")
    return frame, pandas.DataFrame(labels)[: N - 50]


def save(nodes, label):
    frame, labels = nodes
    chosen = (
        labels[["a", "b", "c"]] if label == "tags" else labels[[label]].set_axis(["topic"], axis=1)
    )
    frame.join(chosen).to_csv("n.csv", index=False)
    return (*CSV, *TAGS) if label == "tags" else CSV


def predictions(cli):
    cli("predict", "run", "out=p.csv")
    table = pandas.read_csv("p.csv")
    return table, table[table.split == "test"], result_in("run")["runs"][0]


@pytest.mark.parametrize("label", ["amount", "price"])
@pytest.mark.parametrize(
    "words",
    [
        "model=sage",
        f"model=gcn {SAMPLED}",
        "model=sage sampler=saint sampler.roots=100",
        "postprocess=residual",
        "model=label_prop",
    ],
)
def test_regression_is_scored_in_the_labels_unit(label, words, nodes, cli):
    assert "R²" in cli(
        *save(nodes, label), *words.split(), *["trainer.epochs=60"] * ("prop" not in words), RUN
    )
    table, tested, run = predictions(cli)
    assert list(table) == ["id", "predicted", "label", "split"] and table.label[-50:].isna().all()
    pair = tested.label, tested.predicted
    assert run["test_r2"] == pytest.approx(reference.r2_score(*pair), abs=1e-5)
    assert run["test_mae"] == pytest.approx(reference.mean_absolute_error(*pair), rel=1e-5)
    assert run["test_rmse"] == pytest.approx(reference.root_mean_squared_error(*pair), rel=1e-5)
    assert tested.label.corr(tested.predicted, method="spearman") > 0.7
    assert run["test_mae"] < 0.9 * run["baseline"]["mae"] and run["test_acc"] is None


@pytest.mark.parametrize(
    "words",
    [
        "model=gat",
        f"model=sage {SAMPLED} metric=f1",
        "model=sage sampler=cluster sampler.parts_per_batch=2",
        "model=label_prop",
    ],
)
def test_several_labels(words, nodes, cli):
    cli(*save(nodes, "tags"), *words.split(), *["trainer.epochs=60"] * ("prop" not in words), RUN)
    _, tested, run = predictions(cli)
    truth, predicted = (
        np.array([[tag in cell for tag in "abc"] for cell in tested[column]])
        for column in ("label", "predicted")
    )
    chances = tested[["p_a", "p_b", "p_c"]]
    expected = {
        "test_micro_f1": reference.f1_score(truth, predicted, average="micro"),
        "test_f1": reference.f1_score(truth, predicted, average="macro"),
        "test_ap": reference.average_precision_score(truth, chances),
        "test_auc": reference.roc_auc_score(truth, chances),
    }
    assert {name: run[name] for name in expected} == pytest.approx(expected, abs=5e-3)
    assert run["test_micro_f1"] > run["baseline"]["micro_f1"] + 0.1


@pytest.mark.parametrize("weights", ["false", "true"])
def test_a_rare_class_is_found_and_its_probability_is_true(weights, nodes, cli):
    cli(*save(nodes, "rare"), f"trainer.class_weights={weights}", "trainer.epochs=60", RUN)
    table, tested, run = predictions(cli)
    result, truth = result_in("run"), tested.label == "fraud"
    assert (result["metric"], result["config"]["stopping"]["monitor"]) == ("ap", "val_ap")
    assert run["test_ap"] == pytest.approx(reference.average_precision_score(truth, tested.p_fraud))
    assert run["test_auc"] == pytest.approx(reference.roc_auc_score(truth, tested.p_fraud))
    macro = reference.f1_score(tested.label, tested.predicted, average="macro")
    assert run["test_f1"] == pytest.approx(macro) and macro > run["baseline"]["f1"] + 0.1
    validated = table[table.split == "val"]
    assert validated.p_fraud.mean() == pytest.approx((validated.label == "fraud").mean(), abs=0.01)


def test_a_threshold_is_not_scored_on_the_nodes_that_chose_it(cli):
    """With useless features, a threshold that was fitted and scored on the same nodes would win."""
    rng = np.random.default_rng(0)
    words = save_graph(
        150, node_features=rng.normal(size=(150, 3)), node_labels=rng.integers(2, size=150)
    )
    cli(*words, "runs=30", "workers=1", "trainer.epochs=1", "split=ratio", RUN)
    summary = result_in("run")["summary"]
    assert summary["val_f1"]["mean"] < summary["test_f1"]["mean"] + 0.05


@pytest.mark.parametrize("label", ["price", "rare", "tags"])
def test_test_labels_change_no_threshold_calibration_or_scale(label, nodes, cli):
    frame, labels = nodes
    tested = labels.index[frame.split[labels.index] == "test"]
    changed = labels.copy()
    changed.loc[tested] = labels.loc[tested[:1]].to_numpy()
    changed.loc[tested[:40], ["price", "rare", "a"]] = 1e12, "fraud", 1
    changed.loc[tested[:40], "price"] += np.arange(40)  # One recurring amount is asked about.
    for name, each in (("first", labels), ("second", changed)):
        cli(*save((frame, each), label), "trainer.epochs=20", f"hydra.run.dir={name}")
    first, second = (result_in(name)["runs"][0] for name in ("first", "second"))
    assert first["fitted"] == second["fitted"] != {} and first["test_loss"] != second["test_loss"]
    assert numbers("first")["seed-0/checkpoint.pt"] == numbers("second")["seed-0/checkpoint.pt"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("metric=f1", ("f1", "val_f1", True)),
        ("stopping.monitor=val_acc", ("acc", "val_acc", True)),
        ("stopping.monitor=val_loss calibrate=false", ("ap", "val_loss", False)),
        ("metric=auc stopping.monitor=val_f1", ("auc", "val_f1", True)),
        ("experiment=tutorial/gcn_raw_cora split=ratio", ("ap", "val_loss", False)),
    ],
)
def test_what_is_monitored_and_shown(words, expected, nodes, cli):
    cli(*save(nodes, "rare"), *words.split(), "trainer.epochs=2", RUN)
    result = result_in("run")
    found = (
        result["metric"],
        result["config"]["stopping"]["monitor"],
        bool(result["runs"][0]["fitted"]),
    )
    assert found == expected


def test_benchmarks_keep_their_monitor_and_store_every_metric(cli):
    cli(*TINY, "dataset.classes=2", RUN)
    result = result_in("run")
    assert (result["metric"], result["config"]["stopping"]["monitor"]) == ("acc", "val_loss")
    assert result["runs"][0]["fitted"] == {}
    score = 100 * result["summary"]["test_ap"]["mean"]
    assert re.search(
        rf"average precision, %.*gcn +{score:.1f}", cli("report", "run", "metric=ap"), re.S
    )
    with pytest.raises(GnnrunError, match="do not all have metric=r2"):
        cli("report", "run", "metric=r2")


@pytest.mark.parametrize(
    ("label", "words", "figure"),
    [
        ("amount", "metric=mae", "predicted"),
        ("tags", "", "precision-recall"),
        ("rare", "", "reliability"),
    ],
)
def test_searches_resume_and_reports(label, words, figure, nodes, cli):
    search = (
        "search=optuna",
        "hydra.sweeper.n_trials=3",
        "optimizer.lr=tag(log,interval(1e-4,0.1))",
    )
    cli("-m", *save(nodes, label), *words.split(), *search, "trainer.epochs=9", "hydra.sweep.dir=s")
    before = numbers("s")
    for name in ("result.json", "seed-0/run.json"):
        Path("s/1", name).unlink()
    assert "The same guess for every node scores" in cli("resume", "s")
    assert numbers("s") == before and list(Path("s/figures").glob(f"*-{figure}.svg"))
    table = pandas.read_csv("s/table.csv").sort_values("rank")
    best = table.val_mean.min() if words else table.val_mean.max()
    assert table.val_mean.iloc[0] == best
    found = re.search(r"best_value: (\S+)", Path("s/optimization_results.yaml").read_text())
    assert abs(float(found[1])) == pytest.approx(best)


@pytest.mark.parametrize(("label", "score"), [("amount", "R² 0."), ("tags", "micro-F1 ")])
def test_new_nodes_are_scored(label, score, nodes, cli):
    cli(*save(nodes, label), "model=mlp", "trainer.epochs=40", RUN)
    pandas.read_csv("n.csv")[:500].eval("id = id + 1000").to_csv("new.csv", index=False)
    assert f"hidden from the model: {score}" in cli("predict", "run", "new_nodes=new.csv")
    pandas.read_csv("new.csv")[["id", "x", "y"]].to_csv("new.csv", index=False)
    assert "hidden" not in cli("predict", "run", "new_nodes=new.csv", "out=p.xlsx")


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("amount", "metric=auc"),
        ("amount", "model=unimp"),
        ("amount", "postprocess=correct_smooth"),
        ("amount", "split=per_class"),
        ("amount", "stopping=velickovic2018"),
        ("tags", "stopping.monitor=val_acc"),
        ("tags", "trainer.class_weights=true"),
        ("rare", "postprocess=residual"),
        ("rare", "metric=rmse"),
    ],
)
def test_what_does_not_suit_the_task_is_refused_before_training(label, words, nodes, cli):
    with pytest.raises(GnnrunError, match="he task is"):
        cli(*save(nodes, label), words, RUN)
    assert not Path("run").exists()


def with_labels(cells, *words):
    frame = pandas.DataFrame({"id": range(len(cells)), "topic": cells})
    return tables(frame.to_csv(index=False), "source,target\n1,2\n", *words)


def test_which_task_a_column_of_numbers_sets():
    rng = np.random.default_rng(0)
    assert with_labels(rng.normal(size=40)).task == "regression"
    assert with_labels(rng.integers(100_000, size=500)).task == "regression"
    assert with_labels(np.arange(500) % 18).task == "classification"
    ages = 18 + np.arange(500) % 60
    with pytest.raises(GnnrunError, match=r"dataset\.task=classification if they are classes"):
        with_labels(ages)
    assert len(with_labels(ages, "dataset.task=classification").classes) == 60
    graph = with_labels([f"${1000 * age:,}.50" for age in ages] + ["NA"])
    assert graph.values[:-1, 0].tolist() == (1000 * ages + 0.5).tolist() and graph.labels[-1] == -1
    with pytest.raises(GnnrunError, match="row 501, column topic: soon is not a number"):
        with_labels([*ages / 7, "soon"])


def test_labels_listed_in_a_cell_or_as_a_matrix():
    matrix = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1]] * 3)
    lists = [[name for name, has in zip("abc", row, strict=True) if has] for row in matrix]
    cells = [";".join(each) for each in lists]
    with pytest.raises(GnnrunError, match='label_separator=";"'):
        with_labels(cells)
    assert len(with_labels(cells, "dataset.task=classification").classes) == 4
    for graph in (
        with_labels(cells, "dataset.label_separator=;"),
        with_labels(lists),
        load(*save_graph(node_labels=matrix)),
    ):
        assert graph.task == "multilabel" and (graph.values == matrix).all()
    assert with_labels([*lists, [], ""]).labels[-2:].tolist() == [0, -1]
    assert load(*save_graph(node_labels=np.eye(2)[np.arange(12) % 2])).task == "classification"
    assert load(*save_graph(node_labels=np.linspace(-1, 1, 12))).task == "regression"
    with pytest.raises(
        GnnrunError, match="row 2, column b: this label is empty and others are not"
    ):
        tables("id,a,b\n1,0,1\n2,1,\n", "1,2\n", "dataset.label=[a,b]")


@pytest.mark.parametrize("label", ["amount", "tags"])
def test_a_copy_of_the_label_is_left_out(label, nodes):
    frame, labels = nodes
    copy = labels.amount / 12 if label == "amount" else labels.b
    assert load(*save((frame.assign(copy=copy), labels), label)).num_features == 2


@pytest.mark.parametrize("part", ["train", "val"])
def test_one_wild_amount_does_not_spoil_the_model(part, nodes, cli):
    frame, labels = nodes
    labels.loc[(frame.split == part).idxmax(), "amount"] = 1e12
    cli(*save((frame, labels), "amount"), "model=mlp", "trainer.epochs=60", RUN)
    assert result_in("run")["runs"][0]["test_r2"] > 0.7


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (-999, "-999 could be an amount"),
        (-1, "-1 could be"),
        ("Free", "Free is not a number"),
        ("€5", "Convert"),
    ],
)
def test_amounts_that_may_be_none_are_asked_about(odd, message):
    with pytest.raises(GnnrunError, match=message):
        with_labels([f"${index / 4}" for index in range(40)] + [odd] * 60)


def test_flags_in_a_cell_and_a_near_copy_of_an_amount(nodes):
    rows = [[1, 0, 1], [0, 0, 1], [1, 1, 0]] * 4
    assert with_labels(rows).values.tolist() == rows
    frame, labels = nodes
    tax = labels.price * np.random.default_rng(0).normal(1, 0.05, len(labels))
    assert load(*save((frame.assign(tax=tax), labels), "price")).num_features == 2
