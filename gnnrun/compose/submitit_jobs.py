"""What jobs need when submitit runs them: a clean stop, and a command that waits for them all."""

import itertools
import re
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import psutil
from omegaconf import DictConfig

ON_THIS_MACHINE = ("BasicLauncher", "JoblibLauncher", "LocalLauncher")
SUBMITIT = ("SlurmLauncher", "LocalLauncher")


class JobStopped(Exception):
    """The job ran out of time or was killed. It is unfinished, and none of its seeds has failed."""


class _TimeIsUp(BaseException):
    """It passes the handlers that record an `Exception` as a seed's failure."""


def launcher_of(config: DictConfig) -> str:
    return config.hydra.launcher._target_.rpartition(".")[2]


@contextmanager
def stopping_at_time_limit() -> Iterator[None]:
    """Shortly before the limit, submitit's signal handler either requeues the job or raises an
    error in the middle of whatever is running."""
    from submitit import JobEnvironment
    from submitit.core.utils import UncompletedJobError

    warning = signal.Signals[f"SIG{JobEnvironment.USR_SIG}"]
    try_to_requeue = signal.getsignal(warning)

    def stop(number: int, frame: FrameType | None) -> None:
        assert callable(try_to_requeue)
        try:
            try_to_requeue(number, frame)
        except UncompletedJobError as error:
            raise _TimeIsUp from error

    signal.signal(warning, stop)
    try:
        yield
    except _TimeIsUp:
        raise JobStopped("A job reached its time limit, hydra.launcher.timeout_min.") from None
    finally:
        signal.signal(warning, try_to_requeue)


def submitted_jobs(config: DictConfig) -> set[str]:
    """The ids of the jobs that have been submitted for this sweep."""
    paths = _log_folder(config).rglob("*_submitted.pkl")
    return {path.name.removesuffix("_submitted.pkl") for path in paths}


def wait_for_jobs(job_ids: Iterable[str], config: DictConfig) -> None:
    """Hydra's launcher gives up at the first job that was killed, while the others still run."""
    from submitit import SlurmJob

    for job_id in job_ids:
        if launcher_of(config) == "SlurmLauncher":
            SlurmJob(config.hydra.launcher.submitit_folder, job_id).wait()
        else:  # A local job's id is that of its process.
            children = psutil.Process().children()
            psutil.wait_procs([child for child in children if str(child.pid) == job_id])


def explained(error: Exception, config: DictConfig) -> Exception:
    """Submitit reports a killed job with the whole of its log."""
    from submitit.core.utils import UncompletedJobError

    if type(error) is not UncompletedJobError:
        return error
    return JobStopped(f"A job was cancelled or killed. Its log is under {_log_folder(config)}.")


def _log_folder(config: DictConfig) -> Path:
    """The part of submitit's folder that all jobs share."""
    parts = Path(config.hydra.launcher.submitit_folder).parts
    return Path(*itertools.takewhile(lambda part: not re.search("%[jtAa]", part), parts))
