"""Takes planned jobs to their results, doing only the seeds that are not yet finished."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from gnnrun.config.keys import key_of
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.load import GraphKeeper
from gnnrun.errors import GnnrunError, MissingData, explain
from gnnrun.launch.jobs import attach_data, config_of, write_job
from gnnrun.launch.own_model import keep_code
from gnnrun.launch.pool import Event, Pool, can_join
from gnnrun.launch.tasks import Task, perform
from gnnrun.machine import free_memory
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Failure, Job, Progress, Result


@dataclass
class _Open:
    """A job with seeds still to do."""

    job: Job
    stored: Result | None
    remaining: int = 0
    failures: list[Failure] = field(default_factory=list)

    def close(self, folder: Path) -> Result:
        stored = self.stored
        known = stored.runs if stored else []  # They outlive their seeds' folders.
        result = folders.assemble_result(folder, self.job, self.failures, known)
        if stored and stored.runs == result.runs and stored.failures == result.failures:
            return stored
        folders.write_result(result)
        return result


class Runner:
    """`changes` replace stored settings that say where and how fast a job runs."""

    def __init__(self, display: Display, changes: Mapping[str, Any] | None = None) -> None:
        self.display, self.changes = display, dict(changes or {})
        self.graphs, self.pool = GraphKeeper(), Pool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()

    def prepare(self, job: Job, folder: Path | None = None) -> tuple[Config, Graph, list[str]]:
        """Check the device, load the data and attach it to `job`. Writes no results."""
        from gnnrun.training.devices import available_devices, device_notes

        if job.invalid is not None:
            raise GnnrunError(job.invalid)
        config = config_of(job, self.changes)
        devices = available_devices(config.device)
        self.display.notes("device=auto", device_notes(config.device))
        encoding = folders.read_encoding(folder, job) if folder else None
        graph = self.graphs.load(config.dataset, config, encoding)
        attach_data(job, config, graph)
        self.display.notes(job.dataset, graph.notes)
        if graph.weighted and not (config.model.uses_edge_weights and config.model.hops):
            job.ignores_edge_weights = True
            self.display.notes(job.dataset, [f"{job.model} ignores the edge weights"])
        return config, graph, devices

    def run(self, jobs: Mapping[Path, Job], prefix: str = "") -> list[Result]:
        states: dict[Path, _Open] = {}
        results, labels = {}, _labels(jobs, prefix)
        tasks: list[Task] = []
        # Grouped by dataset, so that each process loads a graph once.
        ordered = sorted(jobs, key=lambda folder: repr(jobs[folder].config.get("dataset")))
        for folder in self.display.counting(ordered, "Preparing"):
            state = states[folder] = _Open(jobs[folder], _stored_result(folder))
            own = []
            try:
                own = self.tasks(folder, state.job, labels[folder])
            except (GnnrunError, OSError, MemoryError) as error:
                message = explain(error) or str(error)
                state.failures.append(Failure(None, message, isinstance(error, MissingData)))
                self.display.failed(labels[folder], state.failures[-1])
            tasks += own
            state.remaining = len(own)
            if not own:
                results[folder] = state.close(folder)

        with self.display.running(len(tasks)):
            for task, event in self._events(tasks):
                self.display.update(task.label, task.folder.seed, event)
                folder, state = task.folder.job, states[task.folder.job]
                if isinstance(event, Failure):
                    state.failures.append(event)
                if not isinstance(event, Progress):
                    state.remaining -= 1
                    if state.remaining == 0:
                        results[folder] = state.close(folder)
        return [results[folder] for folder in jobs]

    def tasks(self, folder: Path, job: Job, label: str) -> list[Task]:
        seeds = [folders.SeedFolder(folder, seed) for seed in job.seeds]
        unfinished = [seed for seed in seeds if seed.read_run() is None]
        if not unfinished and job.invalid is None:
            return []
        from gnnrun.training.workload import likely_bytes

        config, graph, devices = self.prepare(job, folder)
        job.code = keep_code(config, folder)
        if graph.encoding:  # Before the job, which would say that the data has been read.
            folders.write_record(folder / folders.ENCODING, graph.encoding)
        write_job(folder, job)
        size = likely_bytes(config, graph)
        label += " (generated data)" if graph.generated else ""
        return [
            Task(label, config, seed, graph.fingerprint, graph.encoding, job.threads, size, devices)
            for seed in unfinished
        ]

    def _events(self, tasks: Sequence[Task]) -> Iterator[Event]:
        memory = free_memory()
        overlap = any(can_join(b, [a], memory) for a, b in itertools.pairwise(tasks))
        if overlap and not any(_defined_in_this_process(task.config) for task in tasks):
            self.graphs.forget()
            yield from self.pool.run(tasks)
            return
        for task in tasks:
            report = partial(self.display.update, task.label, task.folder.seed)
            outcome = perform(task, task.devices[0], self.graphs, report)
            assert outcome is not None
            yield task, outcome


def _stored_result(folder: Path) -> Result | None:
    try:
        return folders.read_result(folder) if (folder / folders.RESULT).exists() else None
    except folders.Damaged:
        return None


def _labels(jobs: Mapping[Path, Job], prefix: str) -> dict[Path, str]:
    """Name each job by the overrides that set it apart."""
    uses = Counter(override for job in jobs.values() for override in set(job.overrides))
    labels = {}
    for folder, job in jobs.items():
        own = [each for each in job.overrides if uses[each] < len(jobs)]
        own = [each for each in own if key_of(each) not in ("model", "dataset")]
        name = job.cell.row if job.cell else " ".join([job.model, *own])
        labels[folder] = f"{prefix}{name} on {job.dataset}"
    return labels


def _defined_in_this_process(config: Config) -> bool:
    """Whether it uses a class from a notebook or the calling script, which no worker can import."""
    return any(
        getattr(part, "_target_", "").startswith("__main__.")
        for part in (config.model, config.dataset)
    )
