"""Takes planned jobs to their results, doing only the seeds that are not yet finished."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from gnnrun.config import Config
from gnnrun.data.graph import Graph
from gnnrun.data.load import GraphKeeper
from gnnrun.errors import GnnrunError, MissingData, explain
from gnnrun.launch.jobs import attach_data, stored_config, write_job
from gnnrun.launch.pool import Event, Pool, can_join
from gnnrun.launch.tasks import Task, perform
from gnnrun.machine import free_memory
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Failure, Job, Progress, Result, Run


@dataclass
class _Open:
    """A job with seeds still to do."""

    job: Job
    known: list[Run]
    remaining: int = 0
    failures: list[Failure] = field(default_factory=list)


class Runner(ExitStack):
    """`changes` replace stored settings that say where and how fast a job runs."""

    def __init__(self, display: Display, changes: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.display, self.changes = display, dict(changes or {})
        self.graphs, self.pool = GraphKeeper(), Pool()

    def __enter__(self) -> Self:
        self.callback(self.pool.close)
        return self

    def prepare(self, job: Job, folder: Path = Path()) -> tuple[Config, Graph, list[str]]:
        """Check the device, load the data and attach it to `job`. Writes no results."""
        from gnnrun.training.devices import available_devices

        if job.invalid is not None:
            raise GnnrunError(job.invalid)
        config = stored_config(job, folder, self.changes)
        devices = available_devices(config.device)
        graph = self.graphs.load(config.dataset, config)
        attach_data(job, config, graph)
        ignored = graph.weighted and not (config.model.uses_edge_weights and config.model.hops)
        self.display.notes(
            job.dataset, [*graph.notes, *[f"{job.model} ignores the edge weights"] * ignored]
        )
        return config, graph, devices

    def run(
        self, jobs: Mapping[Path, Job], labels: Mapping[Path, str] | None = None
    ) -> list[Result]:
        results: dict[Path, Result] = {}
        opened: dict[Path, _Open] = {}
        tasks: list[Task] = []

        def close(folder: Path) -> None:
            state = opened.pop(folder)
            results[folder] = folders.assemble_result(
                folder, state.job, state.failures, state.known
            )
            folders.write_result(results[folder])

        # Grouped by dataset, so that each process loads a graph once.
        for folder, job in sorted(
            jobs.items(), key=lambda item: repr(item[1].config.get("dataset"))
        ):
            label = (labels or {}).get(folder, f"{job.model} on {job.dataset}")
            opened[folder] = state = _Open(job, _stored_runs(folder))
            try:
                own = self.tasks(folder, job, label)
            except (GnnrunError, OSError, MemoryError) as error:
                own = []
                state.failures.append(
                    Failure(None, explain(error) or str(error), isinstance(error, MissingData))
                )
                self.display.failed(label, state.failures[-1])
            tasks += own
            state.remaining = len(own)
            if not own:
                close(folder)

        with self.display.running(len(tasks)):
            for task, event in self._events(tasks):
                self.display.update(task.label, task.folder.seed, event)
                if not isinstance(event, Progress):
                    state = opened[task.folder.job]
                    state.failures += [event] if isinstance(event, Failure) else []
                    state.remaining -= 1
                    if state.remaining == 0:
                        close(task.folder.job)
        return [results[folder] for folder in jobs]

    def tasks(self, folder: Path, job: Job, label: str) -> list[Task]:
        seeds = [folders.SeedFolder(folder, seed) for seed in job.seeds]
        unfinished = [seed for seed in seeds if seed.read_run() is None]
        if not unfinished and job.invalid is None:
            return []
        from gnnrun.training.workload import likely_bytes

        config, graph, devices = self.prepare(job, folder)
        write_job(folder, job)
        if graph.encoding:
            folders.write_record(folder / folders.ENCODING, graph.encoding)
        size = likely_bytes(config, graph)
        label += " (generated data)" if graph.generated else ""
        return [
            Task(label, config, seed, graph.fingerprint, job.threads, size, devices)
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

            def report(progress: Progress, task: Task = task) -> None:
                self.display.update(task.label, task.folder.seed, progress)

            outcome = perform(task, task.devices[0], self.graphs, report)
            assert outcome is not None
            yield task, outcome


def _stored_runs(folder: Path) -> list[Run]:
    """The runs in `result.json`, which outlive their seeds' folders."""
    try:
        return folders.read_result(folder).runs if (folder / folders.RESULT).exists() else []
    except folders.Damaged:
        return []


def _defined_in_this_process(config: Config) -> bool:
    """Whether it uses a class from a notebook or the calling script, which no worker can import."""
    return any(
        getattr(part, "_target_", "").startswith("__main__.")
        for part in (config.model, config.dataset)
    )
