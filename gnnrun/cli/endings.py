"""What a command that trains prints when it ends, and its exit status."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from gnnrun.config.keys import key_of
from gnnrun.report.build import publish
from gnnrun.report.console import open_console, say
from gnnrun.report.summary import print_summary
from gnnrun.report.wording import config_options
from gnnrun.results.folders import BEST_TRIAL, read_sweep
from gnnrun.results.records import Result


def show_run(result: Result | None) -> int:
    if result is None:  # Under torchrun, only the leading process has one.
        return 0

    console = open_console()
    if result.runs:
        print_summary(console, result)
        say(console, f"Results: {result.folder}")
        if result.config["dataset"]["reader"] in ("csv", "npz", "networkx"):
            words = [
                each
                for each in result.overrides
                if key_of(each).startswith(("dataset", "split", "metric"))
            ]
            command = ["gnnrun", "auto", *config_options(result, Path(result.folder)), *words]
            say(console, f"To look for a better model: {shlex.join(command)}", "dim")
    if result.runs and not result.complete:
        failed = f"{len(result.seeds) - len(result.runs)} of {len(result.seeds)} runs"
        say(console, f"{failed} failed, and these scores leave them out.", "red")
    return 0 if result.complete else 1


def show_auto(result: Result) -> int:
    if result.runs:
        console = open_console()
        publish([result], Path(result.folder), console)
        say(console, f"To apply it: gnnrun predict {shlex.quote(result.folder)}")
    return 0 if result.complete else 1


def show_sweep(folder: Path, results: Sequence[Result]) -> int:
    publish(results, folder, open_console())
    if read_sweep(folder).search is not None:
        # A search is expected to try settings that fail. It writes this file last.
        is_over = (folder / BEST_TRIAL).exists()
    else:
        is_over = all(result.complete or _is_cell_without_data(result) for result in results)
    return 0 if is_over and any(result.complete for result in results) else 1


def _is_cell_without_data(result: Result) -> bool:
    """A paper's table may leave out the cells whose dataset is missing."""
    if result.cell is None or not result.failures:
        return False
    return result.failures[0].missing_data
