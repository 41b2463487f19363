"""Ablations, the names and order of rows, and tables for a paper."""

import shutil
import subprocess
from pathlib import Path

import pandas
import pytest
from made_up_runs import STORED, runs_scoring
from scipy import stats

from gnnrun.errors import GnnrunError
from gnnrun.results import folders
from gnnrun.results.statistics import summarise

FULL = [0.80, 0.82, 0.84, 0.81]
NO_GATE = [0.78, 0.801, 0.819, 0.79]
LUCKY = [0.90, 0.921, 0.939, 0.91]


def store(folder, model, scores, **settings):
    result = folders.read_result(STORED)
    result.folder, result.model = folder, model
    result.runs = runs_scoring(scores)
    result.seeds = [run.seed for run in result.runs]
    result.summary = summarise(result.runs, result.data.classes)[0]
    result.overrides = [f"model={model}", *(f"model.{k}={v}" for k, v in settings.items())]
    result.config["model"] |= {"name": model, "gate": True, "k": 1} | settings
    folders.write_result(result)


@pytest.fixture(autouse=True)
def sweeps(sandbox, monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    store("main/0", "ours", FULL)
    store("main/1", "gcn", [0.70, 0.73, 0.74, 0.70])
    store("ablation/0", "ours", FULL[:3], gate=True, k=1)
    store("ablation/1", "ours", NO_GATE[:3], gate=False, k=1)
    store("ablation/2", "ours", LUCKY[:3], gate=True, k=2)


def reported(cli, *words):
    output = cli("report", *words, "out=paper")
    return pandas.read_csv("paper/table.csv").set_index("row"), output


def rows():
    lines = Path("paper/table.md").read_text("utf-8").splitlines()
    return [line.split(" | ")[0][2:] for line in lines if line.startswith("|")][2:]


def test_an_ablation_has_test_scores_differences_and_paired_tests(cli):
    assert "Ranked by validation" in reported(cli, "ablation")[1]
    table, output = reported(cli, "ablation", "table=ablation")
    assert table.difference[1:].tolist() == pytest.approx([-0.02, 0.1])
    raw = [stats.ttest_rel(FULL[:3], other[:3]).pvalue for other in (NO_GATE, LUCKY)]
    assert table.p_value[1:].tolist() == pytest.approx([raw[0], 2 * raw[1]])
    assert "-2.0*" in output and "+10.0*" in output and not table.bold.any()
    table, _ = reported(cli, "ablation", "reference=model.gate=false model.k=1")
    assert table.difference.dropna().tolist() == pytest.approx([0.02, 0.12])


def test_variants_with_config_files_are_measured_against_the_first(cli):
    table, _ = reported(cli, "main", "table=ablation")
    assert table.reference["gcn"] == "ours" and table.difference["gcn"] == pytest.approx(-0.1)


@pytest.mark.parametrize("order", [("main", "ablation"), ("ablation", "main")])
def test_an_ablation_joins_a_main_table_and_wins_nothing_there(order, cli):
    table, output = reported(cli, *order)
    assert rows() == ["ours", "ours model.gate=false", "ours model.k=2", "gcn"]
    assert table.bold.tolist() == [True, False, False, False] and "Ranked" not in output
    # Only the three seeds that it shares with the main row count.
    assert table.difference["ours model.gate=false"] == pytest.approx(-0.02)
    assert "Ranked by validation" in reported(cli, *order, "table=ranking")[1]


def test_a_variant_is_named_by_all_that_sets_it_apart_from_the_main_row(cli):
    shutil.rmtree("ablation")
    store("untuned/0", "ours", FULL, gate=True)
    store("untuned/1", "ours", NO_GATE, gate=False)
    store("main/0", "ours", LUCKY, k=5)
    reported(cli, "main", "untuned")
    assert rows()[:3] == ["ours model.k=5", "ours model.k=1", "ours model.gate=false model.k=1"]


def test_a_search_that_joins_a_main_table_is_still_ranked_on_validation(cli):
    store("search/0", "ours", FULL, k=0.123456789)
    store("search/1", "ours", LUCKY, k=0.987654321)
    assert "Ranked by validation" in reported(cli, "main", "search")[1]


def test_rows_are_named_and_ordered_in_a_table_that_compiles(cli):
    dataset = reported(cli, "main")[0].dataset.iloc[0]
    names = "rows=gcn: GCN, model.gate=false: 'w/o gate, α=0 & 5%', ours: Ours"
    words = names, f"datasets={dataset}: Toy", "show=parameters,time", "label=tab:main"
    table, output = reported(cli, "main", "ablation", *words, "caption=Main results.")
    assert rows() == ["GCN", r"w/o gate, α=0 \& 5%", "Ours", "Ours model.k=2"]
    assert set(table.reference.dropna()) == {"Ours"} and set(table.dataset) == {"Toy"}
    assert f"{table.parameters['Ours']:,}" in output and "time, s" in output
    latex = Path("paper/table.tex").read_text("utf-8")
    assert r"\label{tab:main}" in latex and r"\caption{Main results. Mean" in latex
    assert "pooled" in output and "pooled" not in latex
    if shutil.which("pdflatex"):
        Path("paper/p.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs,graphicx}"
            r"\begin{document}\input{table}\end{document}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", "p"], cwd="paper", check=True, input=b"")
        assert "Overfull" not in Path("paper/p.log").read_text("latin-1")


def test_a_caption_has_no_advice(cli):
    store("single/0", "ours", FULL[:1])
    assert "Add runs=10" in reported(cli, "single")[1]
    latex = Path("paper/table.tex").read_text("utf-8")
    assert "One run each." in latex and r"\label{tab:paper}" in latex
    assert "runs=10" not in latex


def test_an_unset_value_is_not_shown_as_pythons_none(cli):
    store("grid/0", "ours", FULL, k=None)
    store("grid/1", "ours", NO_GATE, k=2)
    record = folders.read_result(Path("grid/0"))
    record.overrides = ["model=ours"]
    folders.write_result(record)
    reported(cli, "grid")
    latex = Path("paper/table.tex").read_text("utf-8")
    assert "& null &" in latex and "None" not in latex


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rows=gat"], "has no 'gat'. Choose from: 'ours', 'gcn'"),
        (["rows=gcn:GCN"], "a colon and a space"),
        (["rows=gcn: A, ours: A"], "'A' twice"),
        (["rows=gcn: [A"], "Cannot read"),
        (["show=flops"], "'parameters', 'time'"),
        (["table=big"], "'ablation'"),
        (["table=ranking", "reference=gcn"], "is for table=ablation"),
        (["label=a}b"], "no LaTeX label"),
    ],
)
def test_a_mistaken_layout_is_refused_before_anything_is_written(words, message, cli):
    with pytest.raises(GnnrunError, match=message):
        reported(cli, "main", *words)
    assert not Path("paper").exists()
