"""Which results share a row of a table, and which rows come out best."""

import pandas
from helpers import TINY
from made_up_runs import STORED, runs_scoring

from gnnrun.report.entries import arrange
from gnnrun.report.tables import build_table
from gnnrun.results.folders import read_result
from gnnrun.results.statistics import summarise


def result_with(model, runs, *overrides):
    result = read_result(STORED)
    result.model, result.runs, result.seeds, result.overrides = (
        model,
        runs,
        [run.seed for run in runs],
        list(overrides),
    )
    result.config["model"]["marker"] = overrides
    result.summary = summarise(runs, result.data.classes)[0]
    return result


def test_bold_means_not_significantly_worse():
    scores = {"a": [0.8, 0.82, 0.84], "close": [0.81, 0.8, 0.84], "behind": [0.79, 0.8101, 0.83]}
    table = build_table(
        arrange([result_with(name, runs_scoring(test)) for name, test in scores.items()])
    )
    assert [row[1].style for row in table.rows] == ["bold", "bold", ""]


def test_settings_are_ranked_on_validation():
    flattering = result_with("gcn", runs_scoring([0.9, 0.9], [0.5, 0.5]), "optimizer.lr=1")
    honest = result_with("gcn", runs_scoring([0.6, 0.6], [0.7, 0.7]), "optimizer.lr=2")
    table = build_table(arrange([flattering, honest]))
    assert [row[table.headers.index("optimizer.lr")].text for row in table.rows] == ["2", "1"]


def test_seeds_are_pooled_but_splits_and_data_never(cli):
    runs = {"a": "seed=0", "b": "runs=2", "c": "split=ratio", "d": "dataset.seed=1"}
    runs["e"] = "split=ratio split.cycle=1 seed=1"
    for name, override in runs.items():
        cli(*TINY, *override.split(), f"hydra.run.dir={name}")
    assert "are pooled, each seed once" in cli("report", *runs, "out=report")
    table = pandas.read_csv("report/table.csv")
    assert table.n.tolist() == [2, 1, 1, 1] and table.dataset.is_unique
