"""Sorting stored results into a table's columns (benchmarks) and rows (entries).

Results are pooled into one entry only if they are the same experiment.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from gnnrun.config.metrics import METRICS, TASK_METRICS
from gnnrun.errors import GnnrunError
from gnnrun.report import naming, variants
from gnnrun.report.wording import portable_command, setting_text, short_number
from gnnrun.results import identity
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import ClassScore, Result, Run, Stat
from gnnrun.results.statistics import summarise

T = TypeVar("T")
UNSET = "–"


@dataclass(eq=False)
class Entry:
    """One experiment on one benchmark: a job, or several that differ only in their seeds."""

    results: list[Result]
    name: str
    settings: dict[str, str]  # The settings that set it apart from the others.
    title: str = ""  # The user's name for the row.
    place: float = math.inf  # Where the user wants it.
    rank: int | None = None
    is_best: bool = False  # Not significantly worse than the best.
    reference: "Entry | None" = None  # For a variant, the entry that it is measured against.
    difference: float | None = None  # In test score, from the reference.
    p_value: float | None = None  # Against the reference if there is one, or else the best.

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def label(self) -> str:
        settings = (f"{key}={value}" for key, value in self.settings.items())
        return self.title or " ".join([self.name, *settings])

    @property
    def short_label(self) -> str:
        """For a table that gives the settings elsewhere."""
        return self.title or self.name

    def value_of(self, key: str) -> str:
        """The setting as the command gave it or, if the command did not, as the config has it."""
        return self.settings.get(key) or self.resolved(key)

    def resolved(self, key: str) -> str:
        """The value of a setting, or the name of a group's option."""
        settings = identity.method_settings(self.first)
        if key in settings:
            return setting_text(settings[key])
        return setting_text(settings.get(f"{key}.name", UNSET))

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
        classes = next((result.data.classes for result in self.results if result.data), [])
        return summarise(self.runs, classes)

    @property
    def summary(self) -> dict[str, Stat]:
        return self._summaries[0]

    @property
    def per_class(self) -> list[ClassScore]:
        return self._summaries[1]

    @property
    def problem(self) -> str:
        """Why seeds are missing, such as "2 of 10 failed". Empty if all have finished."""
        planned = len({seed for result in self.results for seed in result.seeds})
        failures = [failure for result in self.results for failure in result.failures]
        if self.runs and len(self.runs) == planned:
            return ""
        if failures and all(failure.missing_data for failure in failures):
            outcome = "not run"
        elif failures or self.first.invalid:
            outcome = "failed"
        else:
            outcome = "unfinished"
        if not self.runs:
            return outcome
        return f"{planned - len(self.runs)} of {planned} {outcome}"

    @property
    def has_rounded_rerun(self) -> bool:
        return len({_method(result) for result in self.results}) > 1

    def commands(self, home: Path) -> list[str]:
        """To be run in the report's folder, `home`."""
        return list(dict.fromkeys(portable_command(result, home) for result in self.results))


@dataclass
class Benchmark:
    """The entries on one dataset and split."""

    name: str
    entries: list[Entry]
    kind: str  # Of the whole table: comparison, ablation, ranking or paper.
    asked_metric: str | None = None
    title: str = ""  # The user's name for it.

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def is_ranking(self) -> bool:
        return self.kind == "ranking"

    @property
    def scored(self) -> list[Entry]:
        """The entries with at least one finished seed."""
        return [entry for entry in self.entries if entry.runs]

    @cached_property
    def metric(self) -> str:
        """The metric that was asked for, or that all entries were selected by, if every run has
        it. Otherwise the task's first."""
        chosen = {self.asked_metric or entry.first.metric for entry in self.scored}
        if len(chosen) == 1 and self.has(metric := chosen.pop()):
            return metric
        return next(filter(self.has, TASK_METRICS[self.task]))

    @property
    def task(self) -> str:
        data = (entry.first.data for entry in self.entries if entry.first.data)
        return next((each.task for each in data), "classification")

    def has(self, metric: str) -> bool:
        runs = [run for entry in self.scored for run in entry.runs]
        return all(getattr(run, f"test_{metric}") is not None for run in runs)


def arrange(
    results: Sequence[Result], metric: str | None = None, kind: str | None = None
) -> list[Benchmark]:
    """`kind` is that of the table. By default the results decide."""
    results = _with_code(results)
    name_of = naming.RowNames(results)
    row_keys = naming.varying_keys(results, lambda key: not identity.defines_benchmark(key))
    columns: list[tuple[str, list[Result]]] = []
    for on_dataset in group(results, lambda result: result.dataset).values():
        column_keys = naming.varying_keys(on_dataset, identity.defines_benchmark)
        groups = _by_benchmark(on_dataset, column_keys)
        is_only_dataset = len(on_dataset) == len(results)
        labels = naming.column_names([own[0] for own in groups], column_keys, is_only_dataset)
        columns += zip(labels, groups, strict=True)
    by_model = [list(group(own, name_of.without_code).values()) for _, own in columns]
    kind = kind or variants.kind_of_table(by_model)
    benchmarks = []
    for (label, own), models in zip(columns, by_model, strict=True):
        if kind in ("comparison", "ablation"):
            in_order = [result for jobs in models for result in variants.main_first(jobs)]
            entries = _entries(_by_experiment(in_order, is_ranking=False), name_of, row_keys)
        else:
            is_ranking = any(map(variants.has_several_settings, models))
            entries = _entries(_by_experiment(own, is_ranking), name_of, row_keys)
        benchmarks.append(Benchmark(label, entries, kind, metric))
    for benchmark in benchmarks:
        if metric is not None and not (metric in METRICS and benchmark.has(metric)):
            stored = ", ".join(filter(benchmark.has, TASK_METRICS[benchmark.task]))
            raise GnnrunError(
                f"The runs on {benchmark.label} do not all have metric={metric}. Choose from: "
                f"{stored}."
            )
    return benchmarks


def group(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_rank(entries: Iterable[Entry]) -> list[Entry]:
    """The best first, and those without a rank last."""
    return sorted(entries, key=lambda entry: entry.rank or math.inf)


def _with_code(results: Sequence[Result]) -> list[Result]:
    """Each result with its code's fingerprint. A job that never started has none of its own, and
    counts as the last version of its class."""
    coded = [msgspec.structs.replace(result, code=identity.code_of(result)) for result in results]
    last = {naming.target_of(result): result.code for result in coded if result.code}
    for result in coded:
        if not result.code and not result.runs:
            result.code = last.get(naming.target_of(result), "")
    return coded


def _by_benchmark(results: Sequence[Result], keys: Sequence[str]) -> list[list[Result]]:
    """Group jobs by the data and split that they loaded, however the command spelled those. A job
    that never loaded its data joins the jobs whose commands spelled them the same way."""

    def spelling(result: Result) -> str:
        return str(naming.typed_values(result, keys))

    groups = group((result for result in results if result.data), identity.benchmark_key)
    key_by_spelling = {spelling(result): key for key, own in groups.items() for result in own}
    for result in results:
        if not result.data:
            key = key_by_spelling.get(spelling(result), spelling(result))
            groups.setdefault(key, []).append(result)
    return list(groups.values())


def _entries(
    experiments: Sequence[list[Result]], name_of: naming.RowNames, keys: Sequence[str]
) -> list[Entry]:
    entries = []
    for same in experiments:
        name = " = ".join(dict.fromkeys(map(name_of, same)))
        entries.append(Entry(same, name, naming.typed_values(same[0], keys)))
    for alike in _sharing_a_label(entries):  # Their config files must have differed.
        resolved = naming.differing([identity.method_settings(entry.first) for entry in alike])
        for entry, settings in zip(alike, resolved, strict=True):
            entry.settings |= settings
    started = [entry for entry in entries if entry.runs]
    for alike in group(started, lambda entry: entry.name).values():
        edited = naming.edited_keys([entry.first for entry in alike])
        for entry in alike:
            entry.settings |= {key: entry.resolved(key) for key in edited}
    for alike in _sharing_a_label(entries):
        for entry in alike:
            entry.settings["folder"] = entry.first.folder
    return entries


def _sharing_a_label(entries: Sequence[Entry]) -> list[list[Entry]]:
    return [own for own in group(entries, lambda entry: entry.label).values() if len(own) > 1]


def _by_experiment(results: Sequence[Result], is_ranking: bool) -> list[list[Result]]:
    """Group the jobs that share a row. A comparison or a paper's table keeps two names for the
    same experiment apart, as each was asked for. A ranking merges them."""

    def by_name(result: Result) -> str:
        paper_row = result.cell.row if result.cell else None
        return str([result.model, paper_row, _method(result)])

    if not is_ranking or all(result.cell for result in results):
        return list(group(results, by_name).values())
    return _with_rounded_reruns(list(group(results, _method).values()))


def _with_rounded_reruns(experiments: Sequence[list[Result]]) -> list[list[Result]]:
    """Pool a search's trial with a rerun that was typed from the rounded values in the ranking,
    unless several trials round to those values. Where both ran a seed, the rerun's counts."""
    joined = []
    for alike in group(experiments, lambda same: _method(same[0], rounded=True)).values():
        trials = [same for same in alike if has_drawn_values(same[0])]
        reruns = [same for same in alike if not has_drawn_values(same[0])]
        if len(trials) == len(reruns) == 1:
            joined.append(reruns[0] + trials[0])
        else:
            joined += alike
    return joined


def has_drawn_values(result: Result) -> bool:
    return any(short_number(text) != text for text in identity.typed_settings(result).values())


def _method(result: Result, rounded: bool = False) -> str:
    settings = identity.method_settings(result)
    if rounded:
        floats = {key: value for key, value in settings.items() if isinstance(value, float)}
        settings |= {key: float(short_number(str(value))) for key, value in floats.items()}
    return identity.method_key(settings, result.code, result.edge_features)
