"""Starting, growing and resuming `gnnrun tune`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gnnrun.compose.composer import Composer
from gnnrun.compose.plugins import PluginChoice
from gnnrun.config.keys import key_of, value_of
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import new_folder, resumed_folder
from gnnrun.named_classes import require_trust
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import FORMAT, Job, Result, TuneCell, TunePlan
from gnnrun.studies.tuning.cells import (
    cell_with_space,
    deciding_words,
    plan_cells,
    require_same_search,
)
from gnnrun.studies.tuning.resuming import require_no_fewer, stored_composer, whole_number
from gnnrun.studies.tuning.study import Tune

DEFAULTS = {"trials": "30", "prune": "true"}
DEFAULT_RUNS = 10


def start_tuning(
    composer: Composer, overrides: Sequence[str], display: Display, trusted: bool = False
) -> tuple[Path, list[Result]]:
    """In a folder that holds a tuning already, only what is missing is trained."""
    options = {key: value_of(key, overrides) or value for key, value in DEFAULTS.items()}
    trials = whole_number("trials", options["trials"])
    if options["prune"] not in ("true", "false"):
        raise GnnrunError(f"prune must be true or false, not {options['prune']}.")
    words = [word for word in overrides if key_of(word) not in DEFAULTS]
    if value_of("runs", words) is None:
        words.append(f"runs={DEFAULT_RUNS}")
    destination = composer.sweep_destination(words)
    with _checker(composer, words, {}) as checker:
        cells = plan_cells(composer, words, checker)
    plan = TunePlan(
        format=FORMAT,
        trials=trials,
        prunes=options["prune"] == "true",
        cells=cells,
        config_dirs=[str(folder.absolute()) for folder in composer.catalog.own_folders],
        working_dir=str(Path.cwd()),
    )
    study = Tune(composer, plan)
    for search in study.searches:
        search.require_valid_space()

    folder = destination.folder
    if destination.is_default or not (folder / folders.TUNE).exists():
        with new_folder(destination, display) as folder, Runner(display) as runner:
            return folder, study.run(folder, runner)
    placement = {key: cells[0].base.config[key] for key in ("workers", "device")}
    with resumed_folder(folder, display), Runner(display, placement) as runner:
        _require_typed_classes(folder, cells, trusted)
        plan.cells = _grown(folders.read_tuning(folder), plan)
        return folder, Tune(composer, plan).run(folder, runner)


def resume_tuning(folder: Path, trials: int | None, trusted: bool, runner: Runner) -> list[Result]:
    with resumed_folder(folder, runner.display):
        plan = folders.read_tuning(folder)
        if trials is not None:
            require_no_fewer("trials", trials, plan.trials)
            plan.trials = trials
        words = [word for cell in plan.cells for word in (*cell.words, *cell.trial_words)]
        words += [f"{key}={value}" for cell in plan.cells for key, value in cell.space.items()]
        absolute = folder.absolute()
        with stored_composer(
            folder, words, plan.config_dirs, plan.working_dir, trusted
        ) as composer:
            with _checker(composer, plan.cells[0].words, runner.changes) as checker:
                for stored in plan.cells:
                    cell = cell_with_space(composer, stored.words, stored.space, checker)
                    require_same_search(stored, cell)
            return Tune(composer, plan).run(absolute, runner)


def _checker(composer: Composer, words: Sequence[str], changes: Mapping[str, Any]) -> Runner:
    """A runner for reading the data beforehand. A cluster's login node may have no GPU."""
    is_here = PluginChoice(composer, words).runs_on_this_machine
    return Runner(Display(quiet=True), changes if is_here else {**changes, "device": "cpu"})


def _grown(stored: TunePlan, plan: TunePlan) -> list[TuneCell]:
    """The command's cells, with the stored ones first and in their order."""
    require_no_fewer("trials", plan.trials, stored.trials)
    if stored.prunes != plan.prunes:
        raise GnnrunError(
            f"This folder's searches have prune={str(stored.prunes).lower()}. Give the same, or "
            "choose another folder."
        )
    asked = {deciding_words(cell): cell for cell in plan.cells}
    cells = []
    for old in stored.cells:
        cell = asked.pop(deciding_words(old), None)
        if cell is None:
            raise GnnrunError(
                f"This folder also has a search for {' '.join(sorted(deciding_words(old)))}. Keep "
                "it in the command, so that all cells stay equal, or choose another folder."
            )
        require_no_fewer("runs", len(cell.base.seeds), len(old.base.seeds))
        require_same_search(old, cell)
        cells.append(cell)
    return [*cells, *asked.values()]


def _require_typed_classes(folder: Path, cells: Sequence[TuneCell], trusted: bool) -> None:
    """A stored job needs trust if it could run other code than the command names."""

    def code_named_by(job: Job) -> object:
        return job.config.get("model", {}).get("_target_"), job.config.get("dataset")

    typed = [code_named_by(cell.base) for cell in cells]
    for path in folder.glob(f"**/{folders.JOB}"):
        job = folders.read_job(path.parent)
        if code_named_by(job) not in typed:
            require_trust(job.config, trusted)
