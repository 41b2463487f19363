"""A paper's table -> the jobs of a sweep, each knowing its published figure."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import as_typed
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import key_of, value_of
from gnnrun.errors import GnnrunError, suggest
from gnnrun.results.identity import affects_numbers, deciding_settings
from gnnrun.results.records import Cell, Job, Published

NARROWING_KEYS = ("dataset", "model", "experiment")


class PaperRow(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    overrides: list[str]
    published: dict[str, Published | None]  # By dataset.
    runs: int | None = None


class PaperTable(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    runs: int
    rows: list[PaperRow]
    runs_by_dataset: dict[str, int] = {}  # Where the paper has another number than `runs`.


def plan_table(composer: Composer, name: str, overrides: Sequence[str]) -> dict[str, Job]:
    """`dataset=`, `model=` and `experiment=` pick cells; any other override applies to each."""
    table = _read_table(composer.catalog.find("table", name))
    picks = _picks(overrides)
    datasets = list(dict.fromkeys(dataset for row in table.rows for dataset in row.published))
    wanted = picks.get("dataset", datasets)
    for dataset in wanted:
        if dataset and dataset not in datasets:
            hint = suggest(dataset, datasets)
            raise GnnrunError(f"Table {name} has no dataset {dataset}. {hint}")

    shared = [override for override in overrides if key_of(override) not in NARROWING_KEYS]
    jobs: dict[str, Job] = {}
    for row in table.rows:
        for dataset, published in row.published.items():
            if dataset not in wanted:
                continue
            papers_runs = row.runs or table.runs_by_dataset.get(dataset, table.runs)
            runs = [] if value_of("runs", shared) else [f"runs={papers_runs}"]
            recipe = [*row.overrides, f"dataset={dataset}"]
            composed = composer.compose([*recipe, *runs, *shared])
            if any(composed.choices[key] not in options for key, options in picks.items()):
                continue
            job = plan_job(composed, composer.catalog.own_folders, in_sweep=True)
            job.cell = Cell(title=table.title, row=row.name, published=published, changes=[])
            _record_departures(composer, recipe, shared, job)
            jobs[str(len(jobs))] = job
    if not jobs:
        recipes = ", ".join(" ".join(row.overrides) for row in table.rows)
        raise GnnrunError(f"No row of {name} has that model or experiment. Its rows are {recipes}.")
    return jobs


def _read_table(path: Path) -> PaperTable:
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=PaperTable)
    except msgspec.DecodeError as error:
        raise GnnrunError(
            f"{path} is not a valid table: {error}. See docs/reproduction.md."
        ) from error


def _picks(overrides: Sequence[str]) -> dict[str, list[str]]:
    """The options that the command lists for each of the narrowing keys that it gives."""
    picks = {}
    for key in NARROWING_KEYS:
        if listed := value_of(key, overrides):
            picks[key] = listed.split(",")
    return picks


def _record_departures(
    composer: Composer, recipe: Sequence[str], shared: Sequence[str], job: Job
) -> None:
    """Note in the job's cell how the command's overrides change the recipe, if they do."""
    cell = job.cell
    assert cell is not None
    cell.changes = [override for override in as_typed(shared) if affects_numbers(key_of(override))]
    if job.invalid is not None or not (cell.changes or value_of("metric", shared)):
        return
    own = plan_job(composer.compose(recipe), composer.catalog.own_folders, in_sweep=True)
    if deciding_settings(own.config) == deciding_settings(job.config):
        cell.changes = []
    if own.invalid is None and own.config["metric"] != job.config["metric"]:
        cell.metric = own.config["metric"]
