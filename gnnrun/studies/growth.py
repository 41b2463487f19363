"""Fitting a grid's jobs into a sweep that its folder already holds, so that no seed is trained
twice. A stored job answers for a planned one only if the two are the same experiment."""

import copy
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gnnrun.errors import GnnrunError, explain
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import job_folder, stored_jobs
from gnnrun.report.progress import Display
from gnnrun.results import folders, identity
from gnnrun.results.model_code import code_fingerprint
from gnnrun.results.records import Job
from gnnrun.results.reopening import config_of


@dataclass
class _Stored:
    name: str  # Of its subfolder.
    job: Job
    finished: set[int]  # Seeds.
    has_work: bool  # A finished seed, or the saved state of an unfinished one.


class Growth:
    """Works out what `planned` adds to the sweep in `folder`. Only `record` changes the folder."""

    def __init__(self, folder: Path, planned: Mapping[str, Job], display: Display) -> None:
        self.folder = folder
        self.display = display
        self.plan = folders.read_sweep(folder)
        # A job whose folder the user has deleted leaves the sweep.
        self.plan.jobs = {name: j for name, j in self.plan.jobs.items() if (folder / name).exists()}
        jobs = stored_jobs(folder, self.plan.jobs, display).values()
        self.stored = [self._read(*pair) for pair in zip(self.plan.jobs, jobs, strict=True)]
        self.wanted: dict[str, Job] = {}  # The jobs that hold the planned seeds, by subfolder.
        self.superseded: list[str] = []
        self.reused = 0  # Seeds.
        self.total = sum(len(job.seeds) for job in planned.values())
        settled = self._settle(planned)
        for name, job in planned.items():
            self._place(name, job, settled.get(name))

    def record(self) -> dict[Path, Job]:
        """Store the larger plan, and return the jobs that have seeds to train."""
        folders.write_record(self.folder / folders.SWEEP, self.plan)
        for name, record in itertools.product(self.superseded, (folders.RESULT, folders.JOB)):
            (self.folder / name / record).unlink(missing_ok=True)
        jobs = {self.folder / name: job for name, job in self.wanted.items()}
        for path, job in jobs.items():
            folders.write_job(path, job)
            if earlier := folders.read_intact_result(path):  # It must not pass for complete.
                folders.write_result(folders.assemble_result(path, job, [], earlier.runs))
        self.display.say(f"{self.folder} already has {self.reused} of these {self.total} runs.")
        return jobs

    def _read(self, name: str, job: Job) -> _Stored:
        path = self.folder / name
        result = folders.read_intact_result(path) or folders.assemble_result(path, job, [])
        seeds = [folders.SeedFolder(path, seed) for seed in job.seeds]
        finished = {seed.seed for seed in seeds if seed.read_run()}
        has_work = bool(finished or result.runs) or any(seed.state.exists() for seed in seeds)
        return _Stored(name, replace(job, code=identity.code_of(result)), finished, has_work)

    def _settle(self, planned: Mapping[str, Job]) -> dict[str, Job]:
        """Copies of the jobs with today's data and code, for those that might be stored."""
        started = {each.job.model for each in self.stored if each.job.data}
        names = [name for name, job in planned.items() if job.model in started]
        names.sort(key=lambda name: repr(planned[name].config.get("dataset")))  # Load each once.
        settled = {}
        with Runner(Display(quiet=True), {"device": "cpu"}) as runner:  # A login node has no GPU.
            for name in self.display.counting(names, "Comparing"):
                job = copy.deepcopy(planned[name])
                try:
                    runner.prepare(job)
                    job.code = code_fingerprint(config_of(job, {}))
                except (GnnrunError, OSError) as error:
                    self._require_no_earlier_work(planned[name], error)
                    continue  # It fails again when it runs, and is marked in the table.
                settled[name] = job
        return settled

    def _require_no_earlier_work(self, job: Job, error: Exception) -> None:
        for each in self._typed_like(job):
            if each.has_work:
                raise GnnrunError(
                    f"{job.model} on {job.dataset} cannot be compared with its runs in "
                    f"{self.folder / each.name}, so nothing was added. "
                    f"{explain(error)}"
                ) from error

    def _place(self, name: str, job: Job, settled: Job | None) -> None:
        same = [each for each in self.stored if settled and _is_same(each.job, settled)]
        seeds = set(job.seeds)
        self.reused += len(seeds & {seed for each in same for seed in each.finished})
        missing = seeds.difference(*(each.job.seeds for each in same))
        for each in same:
            assert settled is not None
            # Seeds from other versions of a library get their own job, so that the table says so.
            can_mix = each.job.versions == job.versions or not each.has_work
            if missing and can_mix and seeds.issuperset(each.job.seeds):
                self._extend(each, job, settled, missing)
                missing = set()
            elif seeds.intersection(each.job.seeds) - each.finished:
                self._take_up(each, settled)
        if missing or job.invalid is not None:
            self._add(name, replace(job, seeds=sorted(missing)), None if same else settled)

    def _extend(self, stored: _Stored, job: Job, settled: Job, missing: set[int]) -> None:
        seeds = sorted(missing.union(stored.job.seeds))
        self.plan.jobs[stored.name] = replace(job, seeds=seeds)
        stored.job = replace(settled, seeds=seeds, threads=0)
        self.wanted[stored.name] = stored.job

    def _take_up(self, stored: _Stored, settled: Job) -> None:
        """Finish a job with this command's paths, device and workers."""
        own_seeds = {key: stored.job.config[key] for key in ("seed", "runs")}
        stored.job = replace(stored.job, config=settled.config | own_seeds)
        self.wanted[stored.name] = stored.job

    def _add(self, name: str, job: Job, changed: Job | None) -> None:
        """Give the job a folder. It replaces any attempt of the same command that left nothing."""
        unused = None
        for each in self._typed_like(job):
            is_covered = set(job.seeds).issuperset(each.job.seeds)
            if each.has_work and changed:
                self._say_what_changed(each, changed)
            elif not each.has_work and (is_covered or not job.seeds):
                self.stored.remove(each)
                self.superseded.append(each.name)
                if each.job.data is None and unused is None:  # No code or data was kept there.
                    unused = each.name
                else:
                    del self.plan.jobs[each.name]
        name = unused or self._free_name(name)
        self.plan.jobs[name] = job
        self.wanted[name] = job

    def _typed_like(self, job: Job) -> list[_Stored]:
        return [each for each in self.stored if _spelling(each.job) == _spelling(job)]

    def _say_what_changed(self, stored: _Stored, job: Job) -> None:
        if stored.job.data is None:
            cause = "the record was lost"
        elif identity.benchmark_key(stored.job) != identity.benchmark_key(job):
            cause = "the data or its split changed"
        elif stored.job.edge_features != job.edge_features:
            cause = "the edge features changed"
        elif stored.job.code != job.code:
            cause = "the model's code changed"
        else:
            cause = "a config file or a default changed"
        self.display.say(
            f"{job.model} on {job.dataset} is trained again, as {cause} after "
            f"{self.folder / stored.name} ran. The table shows the two apart.",
            "yellow",
        )

    def _free_name(self, wanted: str) -> str:
        """The next number or, for a name from hydra.sweep.subdir, NAME, NAME-2 and so on."""
        names: Iterable[str]
        if wanted.isdecimal():
            highest = max((int(name) for name in self.plan.jobs if name.isdecimal()), default=-1)
            names = map(str, itertools.count(highest + 1))
        else:
            names = itertools.chain([wanted], (f"{wanted}-{n}" for n in itertools.count(2)))
        for name in names:
            if name not in self.plan.jobs and not job_folder(self.folder, name).exists():
                break
        return name


def _is_same(stored: Job, settled: Job) -> bool:
    """Two names for one experiment stay apart, as they do in a table."""
    if stored.data is None or _row(stored) != _row(settled):
        return False
    return identity.experiment_key(stored) == identity.experiment_key(settled)


def _row(job: Job) -> tuple[str, str | None]:
    return job.model, job.cell.row if job.cell else None


def _spelling(job: Job) -> tuple[str | None, dict[str, str]]:
    """What the command said, which stays the same when files change."""
    typed = identity.typed_settings(job).items()
    return _row(job)[1], {key: value for key, value in typed if identity.affects_numbers(key)}
