"""Seeds that run in worker processes."""

from pathlib import Path

import psutil
from helpers import TINY, numbers, result_in
from processes import start, wait_for


def test_a_seed_gives_the_same_numbers_whatever_runs_beside_it(command, cli):
    words = (*TINY[:3], "model=gat", "model.attention_dropout=0.3")
    command(*words, "runs=4", "workers=2", "hydra.run.dir=together")
    cli(*words, "seed=2", "hydra.run.dir=alone")
    together, alone = numbers("together"), numbers("alone")
    assert alone.pop("result.json") == together["result.json"][2:3]
    assert all(together[name] == content for name, content in alone.items())
    assert together["seed-1/history.csv"] != together["seed-2/history.csv"]


def test_a_worker_that_dies_fails_one_seed_only(command):
    with start(*TINY[:3], "runs=4", "workers=2", "hydra.run.dir=run") as process:
        wait_for(lambda: len(psutil.Process(process.pid).children()) == 2)
        psutil.Process(process.pid).children()[0].kill()
        output = process.communicate(timeout=300)[0]
    assert (
        process.returncode == 1
        and "The worker process died" in output
        and "1 of 4 runs failed" in output
    )
    command("resume", "run", "workers=1")
    assert len(result_in("run")["runs"]) == 4 and result_in("run")["failures"] == []


def test_a_worker_reads_its_orders_from_elsewhere_than_standard_input(command):
    """On Windows, a thread that reads standard input deadlocks libraries that load after it."""
    Path("checking.py").write_text(
        "import os, stat\n"
        "from torch_geometric.nn import GCNConv\n"
        "class Net(GCNConv):\n"
        "    def forward(self, x, edge_index):\n"
        "        assert not stat.S_ISFIFO(os.fstat(0).st_mode) and os.read(0, 1) == b''\n"
        "        return super().forward(x, edge_index)\n"
    )
    words = ("model=pyg", "model._target_=checking.Net", "runs=2", "workers=2", "hydra.run.dir=run")
    command(*TINY[:3], *words, input="The command's own input is a pipe.")
    assert len(result_in("run")["runs"]) == 2
