"""Each command loads only the slow libraries that it needs."""

import subprocess
import sys

import pytest


def imported_by(*words):
    code = (
        "import sys; from gnnrun.cli import dispatch; dispatch(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *words], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("words", ["--help", "list"])
def test_help_and_list_import_nothing_slow(words):
    assert not imported_by(words) & {"torch", "hydra", "numpy"}


def test_a_cora_run_imports_only_what_it_needs(real):
    real("Planetoid")
    slow = {"torch_geometric", "ogb", "matplotlib", "numba", "pandas", "sklearn", "torch._dynamo"}
    assert not imported_by("dataset=cora", "trainer.epochs=2") & slow
