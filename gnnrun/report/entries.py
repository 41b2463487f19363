"""Sorting stored results into a table's columns and rows. Only one experiment is ever pooled."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from gnnrun.report import naming
from gnnrun.report.wording import command, setting_text, short_number
from gnnrun.results import identity
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import ClassScore, Result, Run, Stat
from gnnrun.results.statistics import summarise

T = TypeVar("T")


@dataclass(eq=False)
class Entry:
    """One setting on one benchmark: a job, or several that differ only in their seeds."""

    results: list[Result]
    name: str
    settings: dict[str, str]  # The settings that set it apart from the others.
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
        return self.settings.get(key) or self.resolved(key)

    def resolved(self, key: str) -> str:
        """The value of a setting, or the name of a group's option."""
        settings = identity.method_settings(self.first)
        return setting_text(settings.get(key, settings.get(f"{key}.name", "–")))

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
    def has_rounded_rerun(self) -> bool:
        return len({_method(result) for result in self.results}) > 1

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(command(result) for result in self.results))


@dataclass
class Benchmark:
    """The entries on one dataset and split."""

    label: str
    entries: list[Entry]
    is_search: bool  # Whether a model appears with several settings.

    @cached_property
    def metric(self) -> str:
        """Accuracy, unless every entry was selected by, and has, the same other score."""
        scored = [entry for entry in self.entries if entry.runs]
        chosen = {entry.first.metric for entry in scored}
        metric = chosen.pop() if len(chosen) == 1 else "acc"
        defined = all(getattr(run, f"test_{metric}") is not None for e in scored for run in e.runs)
        return metric if defined else "acc"


def arrange(results: Sequence[Result]) -> list[Benchmark]:
    results = _with_code(results)
    name_of = naming.RowNames(results)
    row_keys = naming.varying_keys(results, lambda key: not identity.defines_benchmark(key))
    benchmarks = []
    for on_dataset in group(results, lambda result: result.dataset).values():
        column_keys = naming.varying_keys(on_dataset, identity.defines_benchmark)
        groups = _by_benchmark(on_dataset, column_keys)
        labels = naming.column_names([own[0] for own in groups], column_keys)
        for label, own in zip(labels, groups, strict=True):
            is_search = _has_several_settings(own, name_of)
            entries = _entries(_by_experiment(own, is_search), name_of, row_keys)
            benchmarks.append(Benchmark(label, entries, is_search))
    return benchmarks


def group(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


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
    """Jobs that trained are grouped by what they trained on, however that was spelled. A job that
    never loaded its data joins those that spell it as it does."""

    def spelling(result: Result) -> str:
        return str(naming.typed_values(result, keys))

    groups = group((result for result in results if result.data), identity.benchmark_key)
    homes = {spelling(result): key for key, own in groups.items() for result in own}
    for result in results:
        if not result.data:
            groups.setdefault(homes.get(spelling(result), spelling(result)), []).append(result)
    return list(groups.values())


def _has_several_settings(results: Sequence[Result], name_of: naming.RowNames) -> bool:
    for own in group(results, name_of.without_code).values():
        first = identity.method_settings(own[0])
        if any(identity.method_settings(result) != first for result in own):
            return True
    return False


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
    for alike in _sharing_a_label(entries):
        for entry in alike:
            entry.settings["folder"] = entry.first.folder
    return entries


def _sharing_a_label(entries: Sequence[Entry]) -> list[list[Entry]]:
    return [own for own in group(entries, lambda entry: entry.label).values() if len(own) > 1]


def _by_experiment(results: Sequence[Result], is_search: bool) -> list[list[Result]]:
    """A comparison has a row for each model that was asked for, and a paper's table one for each
    of its own. In a ranking, an experiment is one entry whatever it was called."""

    def by_name(result: Result) -> str:
        return str([result.model, result.cell and result.cell.row, _method(result)])

    if not is_search or all(result.cell for result in results):
        return list(group(results, by_name).values())
    return _with_rounded_reruns(list(group(results, _method).values()))


def _with_rounded_reruns(experiments: Sequence[list[Result]]) -> list[list[Result]]:
    """A ranking shows a search's values rounded, so a rerun that was typed from it has those. It
    joins its trial, if only one trial is shown that way, and its own seeds come first."""
    joined = []
    for alike in group(experiments, lambda same: _method(same[0], rounded=True)).values():
        trials = [same for same in alike if _has_drawn_values(same[0])]
        reruns = [same for same in alike if not _has_drawn_values(same[0])]
        if len(trials) == len(reruns) == 1:
            joined.append(reruns[0] + trials[0])
        else:
            joined += alike
    return joined


def _has_drawn_values(result: Result) -> bool:
    return any(short_number(text) != text for text in identity.typed_settings(result).values())


def _method(result: Result, rounded: bool = False) -> str:
    settings = identity.method_settings(result)
    if rounded:
        floats = {key: value for key, value in settings.items() if isinstance(value, float)}
        settings |= {key: float(short_number(str(value))) for key, value in floats.items()}
    return identity.method_key(settings, result.code)
