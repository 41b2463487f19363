"""Each command loads only the slow libraries that it needs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

STORED = ROOT / "tests" / "stored" / "format-1"


def imported_by(*words):
    code = (
        "import sys; from gnnrun.cli import dispatch; dispatch(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *words], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("words", ["--help", "--version", "list"])
def test_help_version_and_list_import_nothing_slow(words):
    assert not imported_by(words) & {"torch", "hydra", "numpy"}


def test_printing_the_config_imports_no_torch():
    modules = imported_by("--cfg", "model=gat", "dataset=cora", "sampler=neighbor")
    assert "hydra" in modules and "torch" not in modules


def test_a_report_imports_neither_torch_nor_hydra():
    modules = imported_by("report", STORED, "out=report")
    assert Path("report/report.html").exists()
    assert not modules & {"torch", "hydra", "omegaconf"}


def test_predicting_imports_no_hydra():
    shutil.copytree(STORED, "run")
    modules = imported_by("predict", "run", "out=predictions.csv")
    assert Path("predictions.csv").exists()
    assert not modules & {"hydra", "omegaconf"}


def test_a_cora_run_imports_only_what_it_needs(real):
    real("Planetoid")
    slow = {"torch_geometric", "ogb", "matplotlib", "numba", "pandas", "sklearn", "torch._dynamo"}
    assert not imported_by("dataset=cora", "trainer.epochs=2") & slow
