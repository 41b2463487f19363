"""A job that starts late reads its data as its sweep's earlier jobs did, whatever the defaults
are by then. Otherwise a sweep that is resumed by a later release would compare unlike things."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from gnnrun.config.keys import key_of
from gnnrun.data.positions import keep_positions, read_positions
from gnnrun.results import folders
from gnnrun.results.records import Job

DATA_GROUPS = ("dataset", "split")


def follow_started_jobs(jobs: Mapping[Path, Job]) -> None:
    """For a grid, whose jobs all have their settings stored."""

    def data_settings(job: Job) -> str:
        return repr([job.config.get(group) for group in DATA_GROUPS])

    started = {data_settings(job): folder for folder, job in jobs.items() if job.data}
    for folder, job in jobs.items():
        if job.data is None and (earlier := started.get(data_settings(job))):
            read_alike(job, folder, jobs[earlier], earlier)


def follow_earlier_trial(job: Job, folder: Path) -> None:
    """For a search, whose trials are composed as they are drawn."""
    for path in folder.parent.glob(f"*/{folders.JOB}"):
        with contextlib.suppress(folders.Damaged):
            earlier = folders.read_job(path.parent)
            if job.invalid is None and earlier.data is not None:
                alike = [group for group in DATA_GROUPS if _typed_alike(job, earlier, group)]
                job.config |= {group: earlier.config[group] for group in alike}
                _score_alike(job, earlier)
                _feed_alike(job, earlier)
                if len(alike) == len(DATA_GROUPS):
                    read_alike(job, folder, earlier, path.parent)
                return


def _score_alike(job: Job, earlier: Job) -> None:
    for key in ("metric", "calibrate"):
        if job.config[key] == "auto":
            job.config[key] = earlier.config[key]
    if job.config["stopping"].get("monitor") == "auto":
        job.config["stopping"]["monitor"] = earlier.config["stopping"].get("monitor", "auto")


def _feed_alike(job: Job, earlier: Job) -> None:
    """Trials of format 1 gave a user's module only `x` and `edge_index`."""
    model, theirs = job.config["model"], earlier.config["model"]
    is_same_class = "_target_" in model and model["_target_"] == theirs.get("_target_")
    if is_same_class and "model.graph_inputs" not in map(key_of, job.overrides):
        model["graph_inputs"] = theirs.get("graph_inputs", False)


def _typed_alike(first: Job, second: Job, group: str) -> bool:
    differing = set(first.overrides) ^ set(second.overrides)
    return all(key_of(override).partition(".")[0] != group for override in differing)


def read_alike(job: Job, folder: Path, earlier: Job, earlier_folder: Path) -> None:
    if codebook := folders.read_codebook(earlier_folder, earlier):
        if checksum := codebook.get("positions"):
            table = read_positions(earlier_folder, checksum)
            keep_positions(table, checksum, folder, [earlier_folder])
        folders.write_record(folder / folders.CODEBOOK, codebook)
    job.data = earlier.data
