"""What the rows of one column were not given alike, apart from their models and training."""

from collections.abc import Sequence

from gnnrun.report.entries import Entry, Task, group
from gnnrun.results.identity import PREPROCESSING_KEYS

MOST_NAMED = 8


def differences(task: Task) -> list[str]:
    scored = [entry for entry in task.entries if entry.runs]
    notes = []
    for key in PREPROCESSING_KEYS:
        by_value = _by_value(scored, key)
        if len(by_value) > 1:
            uses = [f"{key}={value} for {_named(own, scored)}" for value, own in by_value.items()]
            notes.append(f"Preprocessing differs on {task.label}: {'; '.join(uses)}.")
    unweighted = [
        entry for entry in scored if any(result.ignores_edge_weights for result in entry.results)
    ]
    if unweighted:
        notes.append(
            f"The edge weights of {task.label} are ignored by {_named(unweighted, scored)}."
        )
    return notes


def _by_value(entries: Sequence[Entry], key: str) -> dict[str, list[Entry]]:
    return group(entries, lambda entry: entry.resolved(key))


def _named(some: Sequence[Entry], every: Sequence[Entry]) -> str:
    """A model's name stands for all of its entries. If only some are meant, each has its label."""
    other_names = {entry.name for entry in set(every).difference(some)}
    names = list(dict.fromkeys(e.label if e.name in other_names else e.name for e in some))
    rest = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + rest
