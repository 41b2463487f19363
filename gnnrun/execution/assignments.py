"""An assignment is one seed of one job. It runs the same way here and in a worker process."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.config.schema import Config
from gnnrun.data.graph import Codebook
from gnnrun.data.load import GraphKeeper
from gnnrun.errors import GnnrunError, explain
from gnnrun.report.progress import Display
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Failure, Progress, Run
from gnnrun.training.terms import Terms

if TYPE_CHECKING:
    from gnnrun.training.distributed import Team

REPORT_SECONDS = 0.1
ADAPTER = ("models", "pyg.py")  # The file that calls a user's model.
MODULE_CALLS = ("_call_impl", "_wrapped_call_impl")  # Frames that torch puts around each forward.
Outcome = Run | Failure


@dataclass(frozen=True, eq=False)
class Assignment:
    label: str
    config: Config
    folder: SeedFolder
    fingerprint: str
    codebook: Codebook
    threads: int
    likely_bytes: int
    devices: list[str]
    terms: Terms

    def show(self, display: Display, event: Progress | Outcome) -> None:
        display.update(self.label, self.folder.seed, self.config.metric, event)


def perform(
    assignment: Assignment,
    device: str,
    graphs: GraphKeeper,
    report: Callable[[Progress], None],
    team: "Team | None" = None,
) -> Outcome | None:
    """Train one seed, and return its `Run` or `Failure`. Under torchrun, only the leader gets the
    `Run`, and the other processes get None."""
    from gnnrun.experiment import run_seed  # These load torch.
    from gnnrun.training.distributed import Team

    next_report = 0.0

    def report_sometimes(progress: Progress) -> None:
        nonlocal next_report
        if (now := time.monotonic()) >= next_report:
            next_report = now + REPORT_SECONDS
            report(progress)

    try:
        config = assignment.config
        graph = graphs.load(config.dataset, config, assignment.codebook, assignment.folder.job)
        if graph.fingerprint != assignment.fingerprint:
            raise GnnrunError(
                "The dataset's files changed during the run. Restore them and resume."
            )
        return run_seed(
            config,
            graph,
            assignment.folder,
            device,
            assignment.threads,
            report_sometimes,
            team or Team(),
            assignment.terms,
        )
    except Exception as error:  # One seed's fault, or one in a user's model, spares the others.
        return Failure(assignment.folder.seed, explain(error) or _trace(error))


def _trace(error: Exception) -> str:
    """The traceback as text. For a fault inside a user's model, it starts at that model."""
    trace = traceback.TracebackException.from_exception(error)
    files = [Path(frame.filename).parts[-2:] for frame in trace.stack]
    if ADAPTER in files:
        last = len(files) - 1 - files[::-1].index(ADAPTER)
        del trace.stack[: last + 1]
        trace.stack[:] = [frame for frame in trace.stack if frame.name not in MODULE_CALLS]
    return "".join(trace.format()).strip()
