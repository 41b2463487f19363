"""Which rows of a table are variants of another, and what they are called."""

from pathlib import Path

from gnnrun.report import naming
from gnnrun.report.entries import UNSET, Benchmark, Entry, group
from gnnrun.results import identity


def choose_references(benchmark: Benchmark) -> None:
    """A model's further entries are variants of its first. An ablation in which each model has one
    entry, as when every variant has a config file, is measured against its first row."""
    if benchmark.kind not in ("comparison", "ablation"):
        return
    entries = benchmark.entries
    for first, *others in group(entries, lambda entry: entry.name).values():
        for variant in others:
            variant.reference = first
            _name_by_differences(variant, first)
    for _, *namesakes in group(entries, lambda entry: entry.label).values():
        for entry in namesakes:
            entry.settings["folder"] = entry.first.folder
    if benchmark.kind == "ablation" and not any(entry.reference for entry in entries):
        for entry in entries[1:]:
            entry.reference = entries[0]


def _name_by_differences(variant: Entry, reference: Entry) -> None:
    variant.settings = {
        key: value
        for key, value in variant.settings.items()
        if key in reference.settings or not _agree_on(key, variant, reference)
    }
    # Another command may have differed in more than it says, as one for a tuned model does.
    if _sweeps(variant).isdisjoint(_sweeps(reference)) or variant.label == reference.label:
        both = [identity.method_settings(entry.first) for entry in (variant, reference)]
        for key, value in naming.differing(both)[0].items():
            if key.partition(".")[0] not in variant.settings:  # A group's option says it all.
                variant.settings.setdefault(key, value)


def _agree_on(key: str, first: Entry, second: Entry) -> bool:
    return first.resolved(key) == second.resolved(key) != UNSET


def _sweeps(entry: Entry) -> set[Path]:
    return {Path(result.folder).parent for result in entry.results}
