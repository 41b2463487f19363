"""Time `gnnrun tune` in CPU seconds, in one process on one thread, without imports.

  python benchmarks/tuning.py pruning model=gcn dataset=cora trials=30 runs=10
  python benchmarks/tuning.py peer PEER.py GRAPH.npz --seconds 600

`pruning` runs a search, and then the same trials without pruning. `peer` compares the time to the
validation scores that another search reaches on the first split of a graph. PEER.py defines
load(path, split) and pyg_search(graph, seconds, threads), which calls its score(graph, chances,
nodes) for each validation.
"""

import argparse
import contextlib
import importlib.util
import math
import shutil
import tempfile
import time
import warnings
from pathlib import Path

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.machine import tune_process
from gnnrun.report.progress import Display
from gnnrun.report.wording import mean_and_spread
from gnnrun.results.records import Result, Run
from gnnrun.studies.tuning.commands import start_tuning

ALONE = ("workers=1", "trainer.threads=1", "device=cpu")
Curve = list[tuple[float, float]]  # (CPU seconds, validation score in percent)


class Enough(Exception):
    pass


class Stopwatch(Display):
    """Notes when each run of a trial ends. Past `seconds` or the `goal`, it ends the search."""

    def __init__(self, goal: float = math.inf, seconds: float = math.inf):
        super().__init__(quiet=True)
        self.goal = goal
        self.seconds = seconds
        self.started = time.process_time()
        self.curve: Curve = []

    def update(self, label: str, seed: int, metric: str, event: object) -> None:
        if isinstance(event, Run) and label.startswith("trial"):
            seconds = time.process_time() - self.started
            score = 100 * (getattr(event, f"val_{metric}") or 0)
            self.curve.append((seconds, score))
            if score >= self.goal or seconds > self.seconds:
                raise Enough


def tune(words: list[str], folder: Path, watch: Stopwatch) -> list[Result]:
    words = quote_text([*words, *ALONE, f"hydra.sweep.dir={folder}"], sweep=True)
    return start_tuning(Composer(Catalog()), words, watch)[1]


def warm_up(words: list[str], scratch: Path) -> None:
    """Load the libraries and the kernels, and fill the cache of graphs."""
    tune([*words, "trials=4", "runs=1", "trainer.epochs=2"], scratch / "warm-up", Stopwatch())


def compare_pruning(words: list[str], scratch: Path) -> None:
    warm_up([word for word in words if not word.startswith(("trials=", "runs="))], scratch)
    seconds = {}
    for name, prune in (("pruned", "true"), ("unpruned", "false")):
        watch = Stopwatch()
        winners = tune([*words, f"prune={prune}"], scratch / name, watch)
        seconds[name] = watch.curve[-1][0]
        print(f"{name}: {seconds[name]:.1f} s for the trials", flush=True)
        for winner in winners:
            score = mean_and_spread(winner.summary, f"test_{winner.metric}")
            stopped = f"{winner.tuning.pruned} of {len(winner.tuning.scores)} stopped"
            print(f"  {winner.model} on {winner.dataset}: test {score}, {stopped}", flush=True)
        if name == "pruned":  # A search finishes the jobs that it finds, and draws no others.
            finished = shutil.ignore_patterns("seed-*", "result.json")
            shutil.copytree(scratch / name / "trials", scratch / "unpruned/trials", ignore=finished)
    print(f"Pruning saves {1 - seconds['pruned'] / seconds['unpruned']:.0%}.")


def peer_curve(script: Path, graph_file: Path, seconds: float) -> tuple[Curve, str]:
    """The peer's validations, and their metric."""
    import torch_geometric.nn  # noqa: F401  # Its import is not counted either.

    spec = importlib.util.spec_from_file_location("peer", script)
    peer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(peer)
    score, curve, started = peer.score, [], time.process_time()

    def noted_score(*arguments: object) -> float:
        value = score(*arguments)
        curve.append((time.process_time() - started, value))
        return value

    peer.score = noted_score
    graph = peer.load(str(graph_file), 0)
    with warnings.catch_warnings(action="ignore"):
        peer.pyg_search(graph, seconds, 1)
    return curve, "auc" if graph.y.max() == 1 else "acc"


def compare_peer(script: Path, graph_file: Path, seconds: float, scratch: Path) -> None:
    theirs, metric = peer_curve(script, graph_file, seconds)
    words = ["model=gcn,sage,gat", "dataset=npz", f"dataset.path={graph_file}", "split=public"]
    words += ["split.index=0", f"metric={metric}"]
    warm_up(words, scratch)
    watch = Stopwatch(max(score for _, score in theirs) - 1e-6, seconds)
    with contextlib.suppress(Enough):
        tune([*words, "trials=10000", "runs=1"], scratch / "ours", watch)
    print(f"Best: peer {max(s for _, s in theirs):.2f}, ours {max(s for _, s in watch.curve):.2f}")
    goals = (
        max((score for at, score in theirs if at <= share * seconds), default=0)
        for share in (1 / 8, 1 / 4, 1 / 2, math.inf)
    )
    for goal in dict.fromkeys(filter(None, goals)):
        peer, ours = (time_to(goal, curve) for curve in (theirs, watch.curve))
        print(f"validation {goal:.2f}: peer {peer:.1f} s, ours {ours:.1f} s, {peer / ours:.1f}x")


def time_to(goal: float, curve: Curve) -> float:
    return next((at for at, score in curve if score >= goal - 1e-6), math.inf)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("comparison", choices=["pruning", "peer"])
    parser.add_argument("words", nargs="+")
    parser.add_argument("--seconds", type=float, default=600, help="the most for each side")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    arguments = parser.parse_args()
    tune_process()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        if arguments.comparison == "pruning":
            compare_pruning(arguments.words, scratch)
        else:
            script, graph_file = map(Path, arguments.words)
            compare_peer(script, graph_file, arguments.seconds, scratch)


if __name__ == "__main__":
    main()
