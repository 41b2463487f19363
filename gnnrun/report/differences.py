"""Notes on rows that share a benchmark, yet differ in preprocessing or in using edge weights."""

from collections.abc import Sequence

from gnnrun.report.entries import Benchmark, Entry, group
from gnnrun.results.identity import PREPROCESSING_KEYS

MOST_NAMED = 8


def differences(benchmark: Benchmark) -> list[str]:
    scored = benchmark.scored
    notes = []
    for key in PREPROCESSING_KEYS:
        uses = _uses(key, scored)
        if len(uses) > 1:
            notes.append(f"Preprocessing differs on {benchmark.label}: {'; '.join(uses)}.")
    if unweighted := [entry for entry in scored if _ignores_weights(entry)]:
        names = _named(unweighted, scored)
        notes.append(f"The edge weights of {benchmark.label} are ignored by {names}.")
    return notes


def _ignores_weights(entry: Entry) -> bool:
    return any(result.ignores_edge_weights for result in entry.results)


def _uses(key: str, entries: Sequence[Entry]) -> list[str]:
    """One phrase for each value of the setting, such as `dataset.normalize=row for gcn, gat`."""
    by_value = group(entries, lambda entry: entry.resolved(key))
    return [f"{key}={value} for {_named(own, entries, key)}" for value, own in by_value.items()]


def _named(some: Sequence[Entry], every: Sequence[Entry], said_key: str = "") -> str:
    """List `some` of the entries by their model's name. Where a name also belongs to an entry
    outside `some`, add the entry's settings, except `said_key`, which the note already gives."""
    other_names = {entry.name for entry in set(every).difference(some)}
    names = []
    for entry in some:
        settings = entry.settings if entry.name in other_names else {}
        words = [f"{key}={value}" for key, value in settings.items() if key != said_key]
        names.append(" ".join([entry.name, *words]))
    names = list(dict.fromkeys(names))
    rest = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + rest
