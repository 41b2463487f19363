"""Takes planned jobs to their results, doing only the seeds that are not yet finished."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from gnnrun.config.automatic import with_dropout
from gnnrun.config.idle import idle_notes
from gnnrun.config.keys import key_of
from gnnrun.config.schema import Config
from gnnrun.config.validation import to_settings
from gnnrun.data.graph import Graph
from gnnrun.data.load import GraphKeeper
from gnnrun.data.positions import keep_positions
from gnnrun.data.splits import describe_split
from gnnrun.errors import GnnrunError, MissingData, explain
from gnnrun.execution.assignments import Assignment, perform
from gnnrun.execution.pool import Event, Pool, can_join
from gnnrun.machine import free_memory
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.model_code import keep_code, keep_modules
from gnnrun.results.own_files import keep_configs
from gnnrun.results.records import DataInfo, Failure, Job, Progress, Result
from gnnrun.results.reopening import config_of, require_same_data
from gnnrun.training.terms import Terms


@dataclass
class _OpenJob:
    """A job with seeds still to do."""

    job: Job
    stored: Result | None  # What an earlier command left in its folder.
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
    """`changes` are settings such as `device` and `workers`, which replace the stored ones."""

    def __init__(self, display: Display, changes: Mapping[str, Any] | None = None) -> None:
        self.display = display
        self.changes = dict(changes or {})
        self.graphs = GraphKeeper()
        self.pool = Pool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()

    def prepare(self, job: Job, folder: Path | None = None) -> tuple[Config, Graph, list[str]]:
        """Check the device, load the data and attach it to `job`. Writes no results."""
        from gnnrun.models.module_inputs import inputs_taken, reads_weights  # These load torch.
        from gnnrun.training.devices import available_devices, device_notes

        if job.invalid is not None:
            raise GnnrunError(job.invalid)
        if not job.code:  # Once it has begun, edited code is refused and must change nothing.
            job.module_inputs = list(inputs_taken(config_of(job, self.changes).model))
        config = config_of(job, self.changes)
        devices = available_devices(config.device)
        self.display.notes("device=auto", device_notes(config.device))
        codebook = folders.read_codebook(folder, job) if folder else None
        graph = self.graphs.load(config.dataset, config, codebook, folder)
        config = settle(job, graph, self.changes)
        _attach_data(job, config, graph)
        self.display.notes(job.dataset, graph.notes)
        self.display.notes(job.model, idle_notes(config, job.overrides, graph.splits is not None))
        uses_weights = config.model.uses_edge_weights or reads_weights(job.module_inputs, graph)
        if graph.weighted and not (uses_weights and config.model.hops):
            job.ignores_edge_weights = True
            self.display.notes(job.dataset, [f"{job.model} ignores the edge weights"])
        return config, graph, devices

    def run(
        self,
        jobs: Mapping[Path, Job],
        prefix: str = "",
        labels: Mapping[Path, str] | None = None,
        terms: Mapping[Path, Terms] | None = None,
    ) -> list[Result]:
        """Each job runs under its own `terms`, if they are given."""
        states: dict[Path, _OpenJob] = {}
        results = {}
        labels = labels or _labels(jobs, prefix)
        assignments: list[Assignment] = []
        # Grouped by dataset, so that each process loads a graph once.
        ordered = sorted(jobs, key=lambda folder: repr(jobs[folder].config.get("dataset")))
        for folder in self.display.counting(ordered, "Preparing"):
            state = _OpenJob(jobs[folder], folders.read_intact_result(folder))
            states[folder] = state
            own = []
            try:
                own_terms = terms[folder] if terms else Terms()
                own = self._assign(folder, state.job, labels[folder], own_terms)
            except (GnnrunError, OSError, MemoryError) as error:
                message = explain(error) or str(error)
                failure = Failure(None, message, missing_data=isinstance(error, MissingData))
                state.failures.append(failure)
                self.display.failed(labels[folder], failure)
            assignments += own
            state.remaining = len(own)
            if not own:
                results[folder] = state.close(folder)

        with self.display.running(len(assignments)):
            for assignment, event in self.perform_all(assignments):
                assignment.show(self.display, event)
                folder = assignment.folder.job
                state = states[folder]
                if isinstance(event, Failure):
                    state.failures.append(event)
                if not isinstance(event, Progress):
                    state.remaining -= 1
                    if state.remaining == 0:
                        results[folder] = state.close(folder)
        return [results[folder] for folder in jobs]

    def _assign(self, folder: Path, job: Job, label: str, terms: Terms) -> list[Assignment]:
        seeds = [folders.SeedFolder(folder, seed) for seed in job.seeds]
        unfinished = [seed for seed in seeds if seed.read_run() is None]
        if not unfinished and job.invalid is None:
            return []
        from gnnrun.training.workload import likely_bytes  # Loads torch.

        if len(unfinished) == len(seeds):
            keep_configs(job, folder)
        config, graph, devices = self.prepare(job, folder)
        job.code = keep_code(config, folder)
        keep_modules(config, folder)
        keep_reading(graph, folder)  # Before the job, which would say that the data has been read.
        folders.write_job(folder, job)
        size = likely_bytes(config, graph)
        if graph.generated:
            label += " (generated data)"
        return [
            Assignment(
                label,
                config,
                seed,
                graph.fingerprint,
                graph.codebook,
                job.threads,
                size,
                devices,
                terms,
            )
            for seed in unfinished
        ]

    def perform_all(self, assignments: Sequence[Assignment]) -> Iterator[Event]:
        """Use worker processes if any two assignments can run at once, and otherwise this one."""
        memory = free_memory()
        pairs = itertools.pairwise(assignments)
        can_overlap = any(can_join(second, [first], memory) for first, second in pairs)
        must_stay_here = any(_defined_in_this_process(each.config) for each in assignments)
        if can_overlap and not must_stay_here:
            self.graphs.forget()
            yield from self.pool.run(assignments)
            return
        for assignment in assignments:
            report = partial(assignment.show, self.display)
            outcome = perform(assignment, assignment.devices[0], self.graphs, report)
            assert outcome is not None
            yield assignment, outcome


def require_device(jobs: Mapping[str, Job]) -> None:
    """If every job asks for the same device and this machine lacks it, say so once."""
    from gnnrun.training.devices import available_devices  # Loads torch.

    devices = {job.config["device"] for job in jobs.values() if job.invalid is None}
    if len(devices) == 1:
        available_devices(devices.pop())


def keep_reading(graph: Graph, folder: Path) -> None:
    """Store what it takes to read the graph again in the same way."""
    if graph.positions is not None:
        keep_positions(graph.positions, graph.codebook["positions"], folder, _siblings(folder))
    if graph.codebook:
        folders.write_record(folder / folders.CODEBOOK, graph.codebook)


def settle(job: Job, graph: Graph, changes: Mapping[str, Any]) -> Config:
    """Give the job's `auto` settings the values that suit the graph, so that it keeps them."""
    from gnnrun.training.objectives.choice import suited_to  # Loads torch.

    job.config["model"] = with_dropout(job.config["model"], graph.task)
    config = suited_to(config_of(job, changes), graph)
    settled = to_settings(config)
    job.config |= {key: settled[key] for key in ("metric", "calibrate", "stopping")}
    job.metric = config.metric
    return config


def _attach_data(job: Job, config: Config, graph: Graph) -> None:
    """Record what the job trains on or, if that is recorded, check that nothing has changed."""
    from gnnrun.experiment import checked_split  # These load torch.
    from gnnrun.training.workload import threads_for

    edge_features = graph.edge_fingerprint
    require_same_data(job, graph.fingerprint, edge_features, graph.classes)
    job.edge_features = edge_features
    if not job.threads:
        job.threads = threads_for(config, graph, checked_split(config, graph, 0))
    if job.data is None:
        job.data = DataInfo(
            fingerprint=graph.fingerprint,
            generated=graph.generated,
            nodes=graph.num_nodes,
            edges=graph.adjacency.nnz,
            features=graph.num_features,
            task=graph.task,
            structural=graph.positions is not None,
            classes=graph.classes,
            split=describe_split(graph, config.split),
            encoded=bool(graph.codebook),
        )


def _siblings(folder: Path) -> Iterator[Path]:
    """The folders of the jobs in the same sweep."""
    if (folder.parent / folders.SWEEP).exists():
        yield from (path.parent for path in folder.parent.glob(f"*/{folders.CODEBOOK}"))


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
