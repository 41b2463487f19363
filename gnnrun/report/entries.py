"""Sorting stored results into comparable groups. Different data or splits are never pooled."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from gnnrun.report.wording import command, dataset_name
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import ClassScore, Result, Run, Stat
from gnnrun.results.statistics import summarise

T = TypeVar("T")
# Settings that name a row, pick seeds, or say where and how fast a job runs.
NEUTRAL = {
    *("model", "model._target_", "experiment", "dataset", "dataset.name", "seed", "runs"),
    *("workers", "device", "data_dir", "cache_dir", "logger", "dataset.mmap"),
    *("trainer.threads", "trainer.checkpoint_seconds", "trainer.save_embeddings"),
}
# They leave the task the same.
MODEL_CHOICES = {"dataset.normalize", "dataset.undirected", "dataset.drop_self_loops"}


@dataclass(eq=False)
class Entry:
    """One setting on one task: a job, or several that differ only in their seeds."""

    results: list[Result]
    name: str
    settings: dict[str, str]  # The overrides that set it apart from the others.
    rank: int | None = None
    is_best: bool = False  # Not significantly worse than the best.
    p_value: float | None = None

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.settings.items())])

    def value_of(self, key: str) -> str:
        """As it was typed or, if it was not, as it was resolved."""
        section, _, name = key.partition(".")
        values = self.first.config.get(section, {})
        return self.settings.get(key) or str(values.get(name or "name", "–"))

    @cached_property
    def seeds(self) -> dict[SeedFolder, Run]:
        """A seed that was run more than once counts once."""
        found: dict[int, tuple[SeedFolder, Run]] = {}
        for result in self.results:
            for run in result.runs:
                found.setdefault(run.seed, (SeedFolder(Path(result.folder), run.seed), run))
        return dict(found[seed] for seed in sorted(found))

    @cached_property
    def runs(self) -> list[Run]:
        return list(self.seeds.values())

    @cached_property
    def _summaries(self) -> tuple[dict[str, Stat], list[ClassScore]]:
        if len(self.results) == 1:
            return self.first.summary, self.first.per_class
        return summarise(self.runs, next((r.data.classes for r in self.results if r.data), []))

    @property
    def summary(self) -> dict[str, Stat]:
        return self._summaries[0]

    @property
    def per_class(self) -> list[ClassScore]:
        return self._summaries[1]

    @property
    def problem(self) -> str:
        """Empty if every planned seed has finished."""
        planned = len({seed for result in self.results for seed in result.seeds})
        failures = [failure for result in self.results for failure in result.failures]
        if self.runs and len(self.runs) == planned:
            return ""
        word = "failed" if failures or self.first.invalid else "unfinished"
        if failures and all(failure.missing_data for failure in failures):
            word = "not run"
        return f"{planned - len(self.runs)} of {planned} {word}" if self.runs else word

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(command(result) for result in self.results))


@dataclass
class Task:
    """The entries on one dataset and split."""

    label: str
    entries: list[Entry] = field(default_factory=list)

    @cached_property
    def metric(self) -> str:
        """Accuracy, unless every entry was selected by, and has, the same other score."""
        scored = [entry for entry in self.entries if entry.runs]
        chosen = {entry.first.metric for entry in scored}
        metric = chosen.pop() if len(chosen) == 1 else "acc"
        defined = all(getattr(run, f"test_{metric}") is not None for e in scored for run in e.runs)
        return metric if defined else "acc"

    @property
    def is_search(self) -> bool:
        """Whether a model appears with several settings."""
        return len({entry.name for entry in self.entries}) < len(self.entries)


def arrange(results: Sequence[Result]) -> list[Task]:
    on_model = _varying(results, lambda key: not _defines_task(key))
    tasks = []
    for on_dataset in group(results, lambda result: result.dataset).values():
        on_task = _varying(on_dataset, _defines_task)
        groups = _by_task(on_dataset, on_task)
        for label, own in zip(_task_labels(groups, on_task), groups, strict=True):
            tasks.append(Task(label, _entries(own, on_model)))
    return tasks


def group(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _by_task(results: Sequence[Result], keys: Sequence[str]) -> list[list[Result]]:
    """Jobs that trained are grouped by what they trained on, however that was spelled. A job that
    never loaded its data joins those that spell it as it does."""
    groups = group((result for result in results if result.data), _identity)
    homes = {str(_chosen(result, keys)): key for key, own in groups.items() for result in own}
    for result in results:
        if not result.data:
            spelled = str(_chosen(result, keys))
            groups.setdefault(homes.get(spelled, spelled), []).append(result)
    return list(groups.values())


def _entries(results: Sequence[Result], keys: Sequence[str]) -> list[Entry]:
    entries = []
    for same in group(results, _recipe).values():
        first = same[0]
        name = first.cell.row if first.cell else _typed(first).get("experiment", first.model)
        entries.append(Entry(same, name, _chosen(first, keys)))
    for alike in group(entries, lambda entry: entry.label).values():
        if len(alike) > 1:  # Their config files must have differed.
            for entry in alike:
                entry.settings["folder"] = entry.first.folder
    return entries


def _task_labels(groups: Sequence[Sequence[Result]], keys: Sequence[str]) -> list[str]:
    firsts = [results[0] for results in groups]
    labels = [dataset_name(first) for first in firsts]
    details: list[Callable[[Result], str]] = [
        lambda first: first.data.split if first.data else "",
        lambda first: " ".join(f"{k}={v}" for k, v in _chosen(first, keys).items() if k != "split"),
        lambda first: f"data {first.data.fingerprint[:6]}" if first.data else "",
        lambda first: first.folder,
    ]
    for detail in details:
        extras = [detail(first) for first in firsts]
        if len(set(zip(labels, extras, strict=True))) > len(set(labels)):
            labels = [f"{a}, {b}" if b else a for a, b in zip(labels, extras, strict=True)]
    return labels


def _identity(result: Result) -> str:
    assert result.data is not None
    split_seed = result.config["split"].get("seed", 0)
    return f"{result.data.fingerprint} {result.data.generated} {result.data.split} {split_seed}"


def _recipe(result: Result) -> str:
    """The same for jobs that differ only in neutral settings."""
    flat = {
        f"{section}.{key}": value
        for section, values in result.config.items()
        if isinstance(values, dict) and section != "logger"
        for key, value in values.items()
    }
    deciding = {
        key: value for key, value in flat.items() if key not in NEUTRAL and not _defines_task(key)
    }
    row = result.cell.row if result.cell else ""
    return json.dumps([result.model, row, deciding or result.overrides], sort_keys=True)


def _defines_task(key: str) -> bool:
    return key.startswith(("dataset", "split")) and key not in MODEL_CHOICES


def _typed(result: Result) -> dict[str, str]:
    return {key: value for key, _, value in (each.partition("=") for each in result.overrides)}


def _chosen(result: Result, keys: Sequence[str]) -> dict[str, str]:
    typed = _typed(result)
    return {key: typed[key] for key in keys if key in typed}


def _varying(results: Sequence[Result], wanted: Callable[[str], bool]) -> list[str]:
    typed = [_typed(result) for result in results]
    keys = dict.fromkeys(
        key for each in typed for key in each if key not in NEUTRAL and wanted(key)
    )
    return [key for key in keys if len({each.get(key) for each in typed}) > 1]
