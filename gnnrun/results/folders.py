"""The layout of output folders, and reading and writing them."""

import csv
import io
import itertools
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import yaml

from gnnrun.errors import GnnrunError
from gnnrun.files import atomic_writer, write_atomically
from gnnrun.results import migrations
from gnnrun.results.records import (
    FORMAT,
    AutoPlan,
    Epoch,
    Failure,
    Job,
    Result,
    Run,
    Sweep,
    TunePlan,
)
from gnnrun.results.statistics import summarise

T = TypeVar("T")
JOB = "job.json"
RESULT = "result.json"
SWEEP = "sweep.json"
CODEBOOK = "encoding.json"
GIVEN = "given-{}.parquet"  # A table that Python gave from memory, by its role.
AUTO, CANDIDATES = "auto.json", "candidates"
TUNE, TRIALS = "tune.json", "trials"
BEST_TRIAL = "optimization_results.yaml"
HISTORY_COLUMNS = ("epoch", "train_loss", "train_acc", "val_loss", "val_acc", "lr")


class Damaged(GnnrunError):
    pass


@dataclass(frozen=True)
class SeedFolder:
    job: Path
    seed: int

    @property
    def path(self) -> Path:
        return self.job / f"seed-{self.seed}"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.pt"

    @property
    def state(self) -> Path:
        """The training state from which an unfinished run resumes."""
        return self.path / "unfinished.pt"

    def finish(self, run: Run) -> None:
        """Call this last: `run.json` is what marks a seed as finished."""
        write_record(self.path / "run.json", run)
        for leftover in [self.state, *self.path.glob(".*.partial")]:
            leftover.unlink(missing_ok=True)

    def read_run(self) -> Run | None:
        try:
            return msgspec.json.decode((self.path / "run.json").read_bytes(), type=Run)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return None

    def write_history(self, history: Sequence[Epoch]) -> None:
        usual = [name for name in HISTORY_COLUMNS if "acc" not in name or "train_acc" in history[0]]
        columns = dict.fromkeys([*usual, *history[-1]])
        rows = ([record.get(column, "") for column in columns] for record in history)
        _write_table(self.path / "history.csv", columns, rows)

    def read_history(self) -> dict[str, np.ndarray]:
        """NaN marks an epoch that was not validated. Empty for a model that does not train."""
        return _read_table(self.path / "history.csv")

    def write_estimates(self, estimates: np.ndarray) -> None:
        """Those of the validation nodes, by which `auto` weighs its candidates."""
        with atomic_writer(self.path / "validation.npy") as file:
            np.save(file, estimates)

    def read_estimates(self) -> np.ndarray:
        return np.load(self.path / "validation.npy")

    def write_picture(self, points: np.ndarray, labels: np.ndarray) -> None:
        rows = zip(*points.round(3).T, labels, strict=True)
        _write_table(self.path / "embedding.csv", ("x", "y", "label"), rows)

    def read_picture(self) -> dict[str, np.ndarray]:
        return _read_table(self.path / "embedding.csv")


def claim(wanted: Path, numbered: bool) -> Path:
    """Make the folder or, if `numbered`, the first of NAME, NAME-2, ... that does not exist."""
    folder = wanted
    for number in itertools.count(2):
        try:
            folder.mkdir(parents=True, exist_ok=not numbered)
            break
        except FileExistsError:
            if not numbered or not folder.exists():
                raise
            folder = wanted.with_name(f"{wanted.name}-{number}")
    return folder


def require_unused(folder: Path) -> None:
    if any((folder / name).exists() for name in (JOB, RESULT, SWEEP, AUTO, TUNE)):
        raise GnnrunError(
            f"{folder} already holds results, which are never overwritten. Choose another folder, "
            f"or finish that one with: {resume_command(folder)}"
        )
    ours = [path.name for name in ("config.yaml", "seed-*") for path in folder.glob(name)]
    if ours:
        raise GnnrunError(
            f"{folder} has a {ours[0]} that a run would replace. Choose another folder."
        )


def resume_command(folder: Path) -> str:
    return f"gnnrun resume {shlex.quote(str(folder))}"


def write_record(path: Path, record: object) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def write_job(folder: Path, job: Job) -> None:
    write_record(folder / JOB, job)
    if job.invalid is None:  # A copy for people to read; the record is what counts.
        write_atomically(folder / "config.yaml", as_yaml(job))


def as_yaml(job: Job) -> str:
    return yaml.safe_dump(job.config, sort_keys=False, allow_unicode=True)


def read_job(folder: Path) -> Job:
    return _read_record(folder / JOB, Job, "Restore it from a copy, or run the job again.")


def read_sweep(folder: Path) -> Sweep:
    return _read_record(folder / SWEEP, Sweep, "Its job folders can still be resumed one by one.")


def read_auto(folder: Path) -> AutoPlan:
    return _read_record(folder / AUTO, AutoPlan, "Restore it from a copy, or run auto again.")


def read_tuning(folder: Path) -> TunePlan:
    return _read_record(folder / TUNE, TunePlan, "Restore it from a copy, or tune again.")


def read_codebook(folder: Path, job: Job) -> dict[str, Any] | None:
    """How the job's data was read. None if it never was, or if there is no record of it."""
    if job.data is None:
        return None
    path = folder / CODEBOOK
    reader = job.config["dataset"]["reader"]
    needs_file = job.data.encoded or reader == "csv"
    if needs_file and not path.exists():
        return None
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=dict) if path.exists() else {}
        return migrations.complete_codebook(stored, reader, job.data.classes)
    except (msgspec.DecodeError, UnicodeDecodeError, KeyError) as error:
        raise Damaged(f"{path} is damaged. Restore it, or train again.") from error


def read_result(folder: Path) -> Result:
    """The stored result or, for an unfinished job, what its finished seeds amount to."""
    if not (folder / RESULT).exists():
        return assemble_result(folder, read_job(folder), [])
    result = _read_record(folder / RESULT, Result, f"Rebuild it with: {resume_command(folder)}")
    result.folder = str(folder)
    return result


def read_intact_result(folder: Path) -> Result | None:
    """What an earlier command left in result.json, unless that is missing or damaged."""
    if not (folder / RESULT).exists():
        return None
    try:
        return read_result(folder)
    except Damaged:
        return None


def read_finished(folder: Path) -> Result:
    """The result of the one job in `folder`, which must have finished a seed."""
    jobs = find_jobs([folder])
    if folder not in jobs:
        raise GnnrunError(
            f"{folder} holds its experiments in subfolders. Name one, such as {jobs[0]}."
        )
    result = read_result(folder)
    if not result.runs and result.failures:
        raise GnnrunError(f"{folder} has no model, as it failed: {result.failures[0].message}")
    if not result.runs:
        raise GnnrunError(f"{folder} has no finished run. Finish it with: {resume_command(folder)}")
    return result


def assemble_result(
    folder: Path, job: Job, failures: list[Failure], known: Iterable[Run] = ()
) -> Result:
    """Build a result from each seed's run.json. For a seed without one, look in `known`."""
    stored = {run.seed: run for run in known}
    found = (SeedFolder(folder, seed).read_run() or stored.get(seed) for seed in job.seeds)
    runs = [run for run in found if run is not None]
    summary, per_class = summarise(runs, job.data.classes if job.data else [])
    return Result(
        **msgspec.structs.asdict(job),
        summary=summary,
        per_class=per_class,
        runs=runs,
        failures=sorted(failures, key=lambda failure: failure.seed or 0),
        folder=str(folder),
    )


def write_result(result: Result) -> None:
    content = msgspec.to_builtins(result)
    del content["folder"]
    first = {key: content.pop(key) for key in ("format", "summary")}
    write_record(Path(result.folder) / RESULT, first | content)


def find_jobs(roots: Iterable[Path]) -> list[Path]:
    """Every job folder at or under `roots`, once, in the order in which they were numbered."""
    found: dict[Path, Path] = {}
    for root in roots:
        folders = {path.parent for name in (JOB, RESULT) for path in root.rglob(name)}
        candidates = {each for each in folders if _is_candidate(each.resolve())}
        if candidates and candidates == folders:
            raise GnnrunError(
                f"{root} holds only candidates of gnnrun auto or tune, which are never tested. "
                "Name the folder of the whole run, and finish it with gnnrun resume if need be."
            )
        folders -= candidates
        if not folders:
            problem = "holds no gnnrun results" if root.is_dir() else "is not a folder"
            raise GnnrunError(f"{root} {problem}. Give the folder that a run or sweep printed.")
        for folder in sorted(folders, key=_numeric_order):
            found.setdefault(folder.resolve(), folder)
    return list(found.values())


def _is_candidate(folder: Path) -> bool:
    trials = folder.parent.parent
    if trials.name == TRIALS and (trials.parent / TUNE).exists():
        return True
    return folder.parent.name == CANDIDATES and (folder.parent.parent / AUTO).exists()


def _numeric_order(path: Path) -> list[str]:
    """A sort key that puts folder 2 before folder 10."""
    return [part.zfill(20) for part in path.parts]


class _Versioned(msgspec.Struct):
    format: int


def _read_record(path: Path, kind: type[T], remedy: str) -> T:
    content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format
        if version > FORMAT:
            raise GnnrunError(
                f"{path} has format {version}, from a newer gnnrun; this one reads up to "
                f"{FORMAT}. Upgrade gnnrun."
            )
        if version == 1:
            # Find any damage first, as the migration assumes a whole record.
            msgspec.json.decode(content, type=kind)
            return msgspec.convert(migrations.from_format_1(msgspec.json.decode(content)), kind)
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, KeyError) as error:
        raise Damaged(f"{path} is damaged ({error}). {remedy}") from error


def _write_table(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    write_atomically(path, text.getvalue())


def _read_table(path: Path) -> dict[str, np.ndarray]:
    if not path.exists():
        return {}
    try:
        header, *rows = csv.reader(path.read_text().splitlines())
        values = np.array([[float(cell or "nan") for cell in row] for row in rows])
        return dict(zip(header, values.T, strict=True))
    except (ValueError, csv.Error) as error:
        raise Damaged(f"{path} is damaged. Delete it to report without it.") from error
