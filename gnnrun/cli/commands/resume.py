"""`gnnrun resume DIR`: finish a run, a sweep or a paper's table."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from gnnrun.cli.endings import show_auto, show_run, show_sweep
from gnnrun.cli.parsing import folders_and_settings
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.execution.torchrun import is_under_torchrun, with_runner
from gnnrun.execution.workspace import resumed_folder
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.studies.search import resume_search
from gnnrun.studies.single import resume_single
from gnnrun.studies.sweeps import resume_sweep
from gnnrun.studies.tuning.commands import resume_tuning
from gnnrun.studies.tuning.resuming import whole_number


def run(arguments: Namespace) -> int:
    keys = [*PLACEMENT_KEYS, "budget", "trials"]
    (folder,), changes = folders_and_settings(arguments, keys, several=False)
    if "trials" in changes or (folder / folders.TUNE).exists():
        return _resume_trials(folder, changes, arguments.trust_code)
    budget = changes.pop("budget", None)
    if (folder / folders.AUTO).exists():
        from gnnrun.studies.auto.commands import parse_budget, resume_auto  # Loads torch.

        seconds = None if budget is None else parse_budget(budget)
        return show_auto(resume_auto(folder, seconds, changes, arguments.trust_code))
    if budget is not None:
        raise GnnrunError(f"budget is for gnnrun auto, and {folder} holds no run of it. Remove it.")
    if (folder / folders.SWEEP).exists():
        if is_under_torchrun():
            raise GnnrunError("torchrun shares out one experiment. Name one job's subfolder.")
        with Runner(Display(), changes) as runner:
            results = resume_sweep(folder, arguments.trust_code, runner)
        return show_sweep(folder, results)
    if not (folder / folders.JOB).exists():
        raise GnnrunError(
            f"{folder} holds no run or sweep to resume. Give the folder that the command printed, "
            "or run the command again if it was stopped before it began."
        )
    folders.find_jobs([folder])  # Refuses a trial, which would be tested.
    resume = partial(resume_single, folder, arguments.trust_code)
    return show_run(with_runner(folders.read_job(folder), changes, resume))


def _resume_trials(folder: Path, changes: dict[str, str], trusted: bool) -> int:
    """Finish a tuning, or give it or a search more trials."""
    if is_under_torchrun() or "budget" in changes:
        raise GnnrunError("A search takes neither budget nor torchrun. Remove it.")
    trials = whole_number("trials", changes.pop("trials")) if "trials" in changes else None
    plan = folders.read_sweep(folder) if (folder / folders.SWEEP).exists() else None
    with Runner(Display(), changes) as runner:
        if (folder / folders.TUNE).exists():
            results = resume_tuning(folder, trials, trusted, runner)
        elif plan is not None and plan.search is not None:
            with resumed_folder(folder, runner.display):
                results = resume_search(folder, plan, trusted, runner, trials)
        else:
            raise GnnrunError(f"trials is for a search, and {folder} holds none. Remove it.")
    return show_sweep(folder, results)
