"""Papers' tables, and `gnnrun reproduce`."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import result_in

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.studies.duration import describe_duration
from gnnrun.studies.paper_tables import plan_table


@pytest.mark.parametrize("name", Catalog().options("table"))
def test_every_cell_of_every_table_is_valid(name):
    assert {job.invalid for job in plan_table(Composer(Catalog()), name, []).values()} == {None}


def test_a_model_picks_rows_of_a_table():
    jobs = plan_table(Composer(Catalog()), "kipf2017", ["model=mlp", "dataset=cora"])
    assert [(job.cell.row, job.cell.changes) for job in jobs.values()] == [("MLP", [])]


def test_each_dataset_has_the_papers_number_of_runs():
    words = ["model=gcn", "dataset=cora,photo,squirrel"]
    jobs = plan_table(Composer(Catalog()), "luo2024", words)
    assert [len(job.seeds) for job in jobs.values()] == [5, 3, 10]


def test_the_guess_at_the_time_follows_the_runs_and_the_cores(real, monkeypatch):
    real("Heterophilous")

    def guess(runs, cores):
        monkeypatch.setattr("gnnrun.studies.duration.cores", lambda: cores)
        words = ["model=gcn", "dataset=minesweeper", f"runs={runs}"]
        return describe_duration(plan_table(Composer(Catalog()), "luo2024", words).values())

    assert re.match(r"3 runs: roughly \d+ minutes", guess(3, cores=1))
    assert re.match(r"300 runs: roughly \d+ hours", guess(300, cores=1))
    assert re.match(r"300 runs: roughly \d+ minutes", guess(300, cores=100))


def test_reproduce_matches_sgc_and_shows_missing_data_as_not_run(real, cli):
    shutil.copytree(real("Planetoid") / "Cora", "data/Planetoid/Cora")
    Path("data/Planetoid/PubMed").touch()  # So that nothing can be downloaded.
    output = cli(
        "reproduce",
        "wu2019",
        "runs=3",
        "dataset=cora,pubmed",
        "workers=1",
        "data_dir=data",
        "hydra.sweep.dir=t",
    )
    assert re.search(r"SGC +cora +8\d\.\d ± 0\.\d +3 +81\.0 ± 0\.0 +[-+]0\.\d\d +match", output)
    assert output.startswith("3 runs, without pubmed: a minute or less")
    assert re.search(r"SGC +pubmed .* not run", output)
    Path("data/Planetoid/PubMed").unlink()
    shutil.copytree(real("Planetoid") / "PubMed", "data/Planetoid/PubMed")
    assert re.search(r"SGC +pubmed .* match", cli("resume", "t"))


def test_reproduce_scores_each_dataset_by_its_own_metric(real, cli):
    real("Heterophilous")
    cells = "model=gcn", "dataset=chameleon,minesweeper", "runs=1", "workers=1"
    small = "trainer.epochs=2", "model.layers=1", "model.hidden=8"
    output = cli("reproduce", "luo2024", *cells, *small, "hydra.sweep.dir=t")
    assert "The score is ROC-AUC on minesweeper." in output
    result = result_in("t/1")
    assert f" {100 * result['summary']['test_auc']['mean']:.1f} " in output
    assert result["config"]["stopping"]["monitor"] == "val_auc"
    cli("predict", "t/1", "out=predicted.csv")
    assert len(Path("predicted.csv").read_text().splitlines()) == 10_001


def test_a_published_figure_is_set_only_beside_its_own_metric(real, cli):
    real("Heterophilous")
    words = "reproduce luo2024 dataset=minesweeper model=gcn runs=1 trainer.epochs=1 model.layers=1"
    assert "97.86" in cli(*words.split(), "hydra.sweep.dir=auc")
    cli("report", "auc", "metric=f1", "out=reported")
    cli(*words.split(), "metric=acc", "hydra.sweep.dir=asked")
    cli(*words.split(), "stopping.monitor=val_f1", "hydra.sweep.dir=monitored")
    for folder in ("reported", "asked", "monitored"):
        for name in ("table.md", "table.csv"):
            table = Path(folder, name).read_text("utf-8")
            assert "none published" in table and "97.86" not in table
    assert "97.86" in cli("report", "asked", "metric=auc", "out=again")
