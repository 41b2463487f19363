"""Papers' tables, and `gnnrun reproduce`."""

import re
import shutil
from pathlib import Path

import pytest

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.studies.paper_tables import plan_table


@pytest.mark.parametrize("name", Catalog().options("table"))
def test_every_cell_of_every_table_is_valid(name):
    assert {job.invalid for job in plan_table(Composer(Catalog()), name, []).values()} == {None}


def test_a_model_picks_rows_of_a_table():
    jobs = plan_table(Composer(Catalog()), "kipf2017", ["model=mlp", "dataset=cora"])
    assert [(job.cell.row, job.cell.changes) for job in jobs.values()] == [("MLP", [])]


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
    assert re.search(r"SGC +pubmed .* not run", output)
    Path("data/Planetoid/PubMed").unlink()
    shutil.copytree(real("Planetoid") / "PubMed", "data/Planetoid/PubMed")
    assert re.search(r"SGC +pubmed .* match", cli("resume", "t"))
