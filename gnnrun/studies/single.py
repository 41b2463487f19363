"""One job in a folder of its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.execution import locks
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import Destination, new_folder, resumed_folder
from gnnrun.results import folders
from gnnrun.results.records import Job, Result
from gnnrun.results.reopening import reopen

Writer = Callable[[Path], None]


def plan_single(composer: Composer, overrides: Sequence[str]) -> tuple[Job, Destination]:
    composed, destination = composer.compose_alone(overrides)
    if composed.choices["search"] or composed.choices["cluster"]:
        raise GnnrunError("search= and cluster= apply to sweeps. Add -m.")
    return plan_job(composed, composer.catalog.own_folders), destination


def start_single(
    job: Job, destination: Destination, runner: Runner, writers: Mapping[str, Writer] | None = None
) -> Result:
    record = partial(folders.write_job, job=job)
    with prepared_folder(job, destination, runner, writers or {}, record) as folder:
        return runner.run({folder: job})[0]


@contextmanager
def prepared_folder(
    job: Job,
    destination: Destination,
    runner: Runner,
    writers: Mapping[str, Writer],
    record: Callable[[Path], None],
) -> Iterator[Path]:
    """A new folder, in which `record` has been called, for a job whose data is good.

    For data that is only in memory, the file that each dataset setting in `writers` names is
    written into the folder. It is checked there, as the cache knows a graph by the place of its
    files, and would read them again if they moved. If it is bad, all that was made is removed.
    """
    if not writers:
        runner.prepare(job)
        with new_folder(destination, runner.display) as folder:
            record(folder)
            yield folder
        return
    new_parents = [parent for parent in destination.folder.parents if not parent.exists()]
    is_new = destination.is_default or not destination.folder.exists()
    folder = folders.claim(destination.folder, numbered=destination.is_default)
    with ExitStack() as undo:
        for made in reversed([folder, *new_parents] if is_new else []):
            undo.callback(_remove_if_empty, made)
        with locks.locked(folder):
            folders.require_unused(folder)
            undo.callback((folder / locks.LOCK).unlink, missing_ok=True)
            for key, write in writers.items():
                path = _place_in(folder, job, key)
                undo.callback(path.unlink, missing_ok=True)
                write(path)
            runner.prepare(job)
            record(folder)
            undo.pop_all()
    with resumed_folder(folder, runner.display):
        yield folder


def resume_single(folder: Path, trusted: bool, runner: Runner) -> Result:
    with resumed_folder(folder, runner.display):
        job = folders.read_job(folder)
        reopen(job, folder, trusted)
        return runner.run({folder: job})[0]


def _place_in(folder: Path, job: Job, key: str) -> Path:
    """Point the job's dataset setting `key` to a file of the same name in `folder`."""
    path = folder.absolute() / Path(job.config["dataset"][key]).name
    if path.exists():
        raise GnnrunError(f"{folder} has a file that a run would replace. Choose another folder.")
    job.config["dataset"][key] = str(path)
    setting = f"dataset.{key}"
    job.overrides = [
        f"{setting}={path}" if key_of(each) == setting else each for each in job.overrides
    ]
    return path


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):  # Another run may have begun to use a parent.
        folder.rmdir()
