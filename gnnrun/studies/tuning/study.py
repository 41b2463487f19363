"""An equal search for each cell, and then each winner on fresh seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import key_of
from gnnrun.execution.runner import Runner
from gnnrun.report.wording import score_text
from gnnrun.results import folders
from gnnrun.results.identity import typed_settings
from gnnrun.results.model_code import keep_code
from gnnrun.results.records import FORMAT, Job, Result, Sweep, TuneCell, TunePlan, Tuning
from gnnrun.results.reopening import config_of, mend_paths
from gnnrun.studies.tuning.trials import Order, PrunedSearch, give_seeds, run_batch, trainer_for

BATCH = 4  # The trials of one cell that run at a time. Changing it changes what a search draws.


class Tune:
    """Its folder is an ordinary sweep of the winners, with the trials in a subfolder."""

    def __init__(self, composer: Composer, tuning: TunePlan) -> None:
        self.composer = composer
        self.tuning = tuning
        self.plan = Sweep(format=FORMAT, jobs={})
        self.searches = [self._search_for(cell) for cell in tuning.cells]

    def run(self, folder: Path, runner: Runner) -> list[Result]:
        tuning = self.tuning
        searches = {
            folder / folders.TRIALS / str(number): search
            for number, search in enumerate(self.searches)
        }
        for path, search in searches.items():  # Refuses a model that was edited between trials.
            keep_code(config_of(search.base, {}), path)
        folders.write_record(folder / folders.TUNE, tuning)
        if (folder / folders.SWEEP).exists():
            self.plan = folders.read_sweep(folder)
        folders.write_record(folder / folders.SWEEP, self.plan)

        train = trainer_for(self.composer, tuning.cells[0].words, folder, runner)
        for done in range(0, tuning.trials, BATCH):
            run_batch(searches, BATCH, tuning.trials, train)
            count = f"{min(done + BATCH, tuning.trials)} of {tuning.trials} trials"
            runner.display.say(f"After {count}, on validation: {_leaders(self.searches)}", "dim")

        orders = {}
        for (trials_folder, search), cell in zip(searches.items(), tuning.cells, strict=True):
            path = folder / f"winner-{trials_folder.name}"
            self.plan.jobs[path.name] = planned = self._winner(cell, search)
            job = _store_winner(planned, path, trials_folder)
            orders[path] = Order(job, f"tuned {job.model} on {job.dataset}")
        folders.write_record(folder / folders.SWEEP, self.plan)
        train(orders)
        # A grid, such as an ablation, may have added jobs to this sweep.
        return [folders.read_result(job) for job in folders.find_jobs([folder])]

    def _search_for(self, cell: TuneCell) -> PrunedSearch:
        space = [f"{key}={value}" for key, value in cell.space.items()]
        words = _replacing([*cell.words, *space], cell.trial_words)
        return PrunedSearch(self.composer, words, cell.base, self.tuning.prunes)

    def _winner(self, cell: TuneCell, search: PrunedSearch) -> Job:
        """The job that trains the best trial's settings again. It is invalid if all have failed."""
        best = search.best
        settings: Mapping[str, str] = typed_settings(best.result) if best else {}
        words = [f"{key}={settings[key]}" for key in cell.space if key in settings]
        composed = self.composer.compose([*cell.words, *words])
        job = plan_job(composed, self.composer.catalog.own_folders, in_sweep=True)
        if best is None:
            failures = [each for trial in search.trials for each in trial.result.failures]
            cause = failures[0].message if failures else "None has a validation score."
            job.invalid = f"No trial succeeded. {cause}"
        job.tuning = Tuning(
            space=cell.space,
            scores=[trial.score for trial in search.trials],
            pruned=sum(trial.is_pruned for trial in search.trials),
            splits=search.runs,
            overlaps=cell.overlaps,
        )
        return job


def _store_winner(planned: Job, folder: Path, trials_folder: Path) -> Job:
    """Keep the runs of a winner that has not changed, and set aside those of one that has."""
    if (folder / folders.JOB).exists():
        stored = folders.read_job(folder)
        if _is_same_winner(stored, planned):
            stored.tuning = planned.tuning
            stored.overrides = planned.overrides
            stored.config["runs"] = planned.config["runs"]
            give_seeds(folder, stored, sorted({*stored.seeds, *planned.seeds}))
            mend_paths(stored, folder)
            return stored
        if stored.invalid is None:
            aside = folders.claim(trials_folder / "former-winner", numbered=True)
            aside.rmdir()  # Windows renames nothing onto a folder.
            folder.rename(aside)
        (folder / folders.RESULT).unlink(missing_ok=True)
    folders.write_job(folder, planned)
    return planned


def _is_same_winner(stored: Job, planned: Job) -> bool:
    assert planned.tuning is not None
    before, now = typed_settings(stored), typed_settings(planned)
    are_valid = stored.invalid is None and planned.invalid is None
    return are_valid and all(before.get(key) == now.get(key) for key in planned.tuning.space)


def _replacing(words: Sequence[str], others: Sequence[str]) -> list[str]:
    replaced = {key_of(word) for word in others}
    return [*(word for word in words if key_of(word) not in replaced), *others]


def _leaders(searches: Sequence[PrunedSearch]) -> str:
    phrases = []
    for search in searches:
        base, best = search.base, search.best
        score = "none" if best is None else score_text(base.metric, best.score or 0)
        phrases.append(f"{base.model} on {base.dataset} {score}")
    return ", ".join(phrases)
