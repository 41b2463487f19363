"""Tables, statistics and the page, from stored results alone."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import msgspec
import numpy as np
import pandas
import pytest
from conftest import ROOT
from helpers import TINY
from scipy import stats

from gnnrun.errors import GnnrunError
from gnnrun.report.entries import arrange
from gnnrun.report.tables import build_table
from gnnrun.results import comparison
from gnnrun.results.folders import read_result
from gnnrun.results.records import Published
from gnnrun.results.statistics import summarise

STORED = ROOT / "tests" / "stored" / "format-1"
HOSTILE = "<script>a|b_c $x$ 50% & \\end{table} #1 [red]\x1b[2J"


def runs_scoring(test, val=None, splits=None):
    template = read_result(STORED).runs[0]
    return [
        msgspec.structs.replace(
            template,
            seed=seed,
            test_acc=score,
            val_acc=(val or test)[seed],
            split=str(splits[seed]) if splits else "one",
        )
        for seed, score in enumerate(test)
    ]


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


def test_paired_tests_with_holms_correction():
    rng = np.random.default_rng(0)
    best = 0.8 + rng.normal(0, 0.05, 8)
    others = [best - gap + rng.normal(0, 0.01, 8) for gap in (0.03, 0.008, 0.002)]
    raw = [stats.ttest_rel(best, other).pvalue for other in others]
    adjusted = comparison.tests_against_best(
        runs_scoring(list(best)), [runs_scoring(list(o)) for o in others], "test_acc"
    )
    order = np.argsort(raw)
    assert np.array(adjusted)[order] == pytest.approx(
        np.maximum.accumulate(np.sort(raw) * [3, 2, 1]).clip(max=1)
    )
    unpaired = runs_scoring([0.1, 0.2], splits=[7, 8])
    assert comparison.tests_against_best(
        runs_scoring([0.8, 0.9], splits=[1, 2]), [unpaired], "test_acc"
    ) == [None]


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


@pytest.mark.parametrize(
    ("test", "splits", "published", "expected"),
    [
        ([0.804, 0.806], None, {"mean": 81.0, "std": 0}, "match"),
        ([0.803, 0.805], None, {"mean": 81.0, "std": 0}, "miss"),
        ([0.803, 0.805], None, {"mean": 81.0, "se": 0.3}, "match"),
        ([0.80, 0.82], None, {"mean": 81.0}, "inconclusive"),
        ([0.81], None, {"mean": 81.0}, "inconclusive"),
        ([0.80, 0.82] * 10, None, {"mean": 81.0}, "match"),
        ([0.80, 0.82] * 10, [0, 1] * 10, {"mean": 81.0}, "inconclusive"),
    ],
)
def test_verdicts(test, splits, published, expected):
    assert (
        comparison.verdict(
            runs_scoring(test, splits=splits), "test_acc", Published(n=100, **published)
        )
        == expected
    )


def test_seeds_are_pooled_but_splits_and_data_never(cli):
    runs = {"a": "seed=0", "b": "runs=2", "c": "split=ratio", "d": "dataset.seed=1"}
    runs["e"] = "split=ratio split.cycle=1 seed=1"
    for name, override in runs.items():
        cli(*TINY, *override.split(), f"hydra.run.dir={name}")
    assert "are pooled, each seed once" in cli("report", *runs, "out=report")
    table = pandas.read_csv("report/table.csv")
    assert table.n.tolist() == [2, 1, 1, 1] and table.dataset.is_unique


def test_the_page_is_self_contained_and_users_text_stays_text(cli):
    cli(
        "-m",
        *TINY,
        "model.hidden=8,16",
        "runs=2",
        "trainer.save_embeddings=true",
        "hydra.sweep.dir=s",
    )
    for path in Path("s").glob("*/result.json"):
        content = json.loads(path.read_text())
        content["model"], content["dataset"], content["per_class"][0]["name"] = (
            "=cmd()",
            HOSTILE,
            HOSTILE,
        )
        path.write_text(json.dumps(content))
    output = cli("report", "s")
    assert "[red]\\x1b[2J" in output and "\x1b" not in output

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path("s/report.html").read_text("utf-8"))
    assert not {"script", "link", "a"} & {tag for tag, _ in tags}
    assert all(attributes["src"].startswith("data:") for tag, attributes in tags if tag == "img")
    drawn = " ".join(path.name for path in Path("s/figures").glob("1-script*.pdf"))
    for name in (
        "scores",
        "model-hidden",
        "curves-loss",
        "curves-acc",
        "degree",
        "classes",
        "confusion",
        "embedding",
    ):
        assert name in drawn

    assert set(pandas.read_csv("s/table.csv").model) == {"'=cmd()"}
    rows = [
        line for line in Path("s/table.md").read_text("utf-8").splitlines() if line.startswith("|")
    ]
    assert (
        len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1 and "\\<script\\>" in rows[2]
    )
    assert Path("s/table.tex").read_text("utf-8").count("\\end{table}") == 1
    if shutil.which("pdflatex"):
        Path("s/paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
        )
        subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], cwd="s", check=True, stdin=subprocess.DEVNULL
        )


def test_a_damaged_result_is_rebuilt_and_a_newer_one_refused(cli):
    cli(*TINY, "hydra.run.dir=run")
    path = Path("run/result.json")
    content = path.read_text()
    for damaged in (content[:100], "[]", content.replace('"runs": [', '"runs": [1,')):
        path.write_text(damaged)
        with pytest.raises(GnnrunError, match=r"result.json is damaged .*gnnrun resume run"):
            cli("report", "run")
        cli("resume", "run")
        assert path.read_text() == content
    path.write_text(
        content.replace('"format": 1', '"format": 3').replace('"format": 2', '"format": 3')
    )
    for name in ("report", "resume", "predict"):
        with pytest.raises(GnnrunError, match=r"format 3, from a newer gnnrun"):
            cli(name, "run")
    assert '"format": 3' in path.read_text()
