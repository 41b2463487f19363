"""What a user may choose about a report's table: its kind, its names and order, and its extras."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import yaml

from gnnrun.errors import GnnrunError
from gnnrun.report.entries import Benchmark, Entry

KEYS = ("metric", "table", "reference", "rows", "datasets", "show", "caption", "label")
KINDS = ("comparison", "ablation", "ranking")
EXTRAS = ("parameters", "time")


@dataclass(frozen=True)
class Layout:
    metric: str | None = None
    kind: str | None = None  # One of KINDS. By default the results decide.
    reference: str | None = None  # The row that an ablation is measured against.
    # In the order wanted, each old name with its new one, which is empty to keep the old.
    rows: dict[str, str] = field(default_factory=dict)
    datasets: dict[str, str] = field(default_factory=dict)
    extras: Sequence[str] = ()
    caption: str | None = None
    label: str | None = None


def parse_layout(settings: Mapping[str, str]) -> Layout:
    kind = settings.get("table", "ablation" if "reference" in settings else None)
    if kind is not None:
        _require_known("table", [kind], KINDS)
    if "reference" in settings and kind != "ablation":
        raise GnnrunError(f"reference= is for table=ablation, not table={kind}. Remove one.")
    extras = list(_names("show", settings))
    _require_known("show", extras, EXTRAS)
    label = settings.get("label")
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._-]+", label):
        raise GnnrunError(f"label={label} is no LaTeX label. Use letters, digits and : . _ -")
    return Layout(
        metric=settings.get("metric"),
        kind=kind,
        reference=settings.get("reference"),
        rows=_names("rows", settings),
        datasets=_names("datasets", settings),
        extras=extras,
        caption=settings.get("caption"),
        label=label,
    )


def apply_layout(benchmarks: list[Benchmark], layout: Layout) -> None:
    """What the layout lists comes first, and the rest keeps its order."""
    _name_columns(benchmarks, layout.datasets)
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    known = dict.fromkeys(name for entry in entries for name in (entry.name, entry.label))
    rows = {_full_label(name, entries): new for name, new in layout.rows.items()}
    _require_known("rows", rows, known)
    if layout.reference is not None:
        reference = _full_label(layout.reference, entries)
        _require_known("reference", [reference], dict.fromkeys(entry.label for entry in entries))
        for benchmark in benchmarks:
            _measure_against(reference, benchmark.entries)
    for entry in entries:
        _name_row(entry, rows)
    for benchmark in benchmarks:
        benchmark.entries.sort(key=lambda entry: entry.place)
        _require_distinct("rows", [entry.label for entry in benchmark.entries])


def _full_label(name: str, entries: Sequence[Entry]) -> str:
    """A row's settings are enough to name it, if no other model has them."""
    labels = {entry.label for entry in entries if entry.label == f"{entry.name} {name}"}
    return labels.pop() if len(labels) == 1 else name


def _measure_against(label: str, entries: Sequence[Entry]) -> None:
    reference = next((entry for entry in entries if entry.label == label), None)
    for entry in entries:
        entry.reference = None if entry is reference else reference


def _name_row(entry: Entry, names: Mapping[str, str]) -> None:
    """A model's name stands for all of its rows, unless a row's whole label is listed too."""
    listed = entry.label if entry.label in names else entry.name
    if listed not in names:
        return
    entry.place = list(names).index(listed)
    if listed != entry.name and names[listed]:
        entry.title = names[listed]
    entry.name = names.get(entry.name) or entry.name


def _name_columns(benchmarks: list[Benchmark], names: Mapping[str, str]) -> None:
    _require_known("datasets", names, [benchmark.label for benchmark in benchmarks])
    places = {name: place for place, name in enumerate(names)}
    benchmarks.sort(key=lambda benchmark: places.get(benchmark.label, len(places)))
    for benchmark in benchmarks:
        benchmark.title = names.get(benchmark.label, "")
    if names:
        _require_distinct("datasets", [benchmark.label for benchmark in benchmarks])


def _names(key: str, settings: Mapping[str, str]) -> dict[str, str]:
    """Read `a, b: New name`, which is the inside of a YAML mapping."""
    text = settings.get(key, "")
    inside = text[1:-1] if re.fullmatch(r"\[.*\]|\{.*\}", text, re.DOTALL) else text
    problem = GnnrunError(
        f'Cannot read {key}={text}. Write "{key}=a, b: New name", with single quotes around a name '
        "that holds a comma, a colon or brackets."
    )
    try:
        names = yaml.load(f"{{{inside}}}", yaml.BaseLoader)  # It leaves every value as text.
    except yaml.YAMLError as error:
        raise problem from error
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise problem
    return names


def _require_known(key: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            tip = " A new name follows a colon and a space." if ":" in name else ""
            choices = ", ".join(f"'{each}'" for each in known)
            raise GnnrunError(f"{key}= has no '{name}'. Choose from: {choices}.{tip}")


def _require_distinct(key: str, names: Sequence[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1:
            raise GnnrunError(f"{key}= gives the name '{name}' twice. Make the names differ.")
