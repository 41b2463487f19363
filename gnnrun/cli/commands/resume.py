"""`gnnrun resume DIR`: finish a run, a sweep or a paper's table."""

from argparse import Namespace
from functools import partial

from gnnrun.cli.endings import show_auto, show_run, show_sweep
from gnnrun.cli.parsing import folders_and_settings
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.execution.torchrun import is_under_torchrun, with_runner
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.studies.single import resume_single
from gnnrun.studies.sweeps import resume_sweep


def run(arguments: Namespace) -> int:
    (folder,), changes = folders_and_settings(arguments, [*PLACEMENT_KEYS, "budget"], several=False)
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
    resume = partial(resume_single, folder, arguments.trust_code)
    return show_run(with_runner(folders.read_job(folder), changes, resume))
