"""The trials of one or more searches, in batches of a fixed size.

A batch is drawn from the batches before it, and its trials are ordinary stored jobs. So the number
of workers changes nothing, and resuming or growing a search is going through its batches again.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.compose.plugins import PluginChoice, launch_stored
from gnnrun.compose.spaces import dimensions_of
from gnnrun.config.keys import key_of, value_of
from gnnrun.errors import GnnrunError
from gnnrun.execution.precedents import follow_earlier_trial
from gnnrun.execution.runner import Runner
from gnnrun.results import folders
from gnnrun.results.records import Job, Result
from gnnrun.results.reopening import mend_paths
from gnnrun.studies.tuning.pruning import Trial, hurdles_after, judge
from gnnrun.training.terms import Hurdles, Terms


@dataclass(frozen=True)
class Order:
    """A stored job that is to be finished."""

    job: Job
    label: str
    terms: Terms = field(default_factory=Terms)


Train = Callable[[Mapping[Path, Order]], dict[Path, Result]]


def trainer_for(composer: Composer, words: Sequence[str], folder: Path, runner: Runner) -> Train:
    """Finishes jobs inside `folder`: on the pool, or through the launcher that `words` choose."""
    choice = PluginChoice(composer, words)

    def train(orders: Mapping[Path, Order]) -> dict[Path, Result]:
        labels = {path: order.label for path, order in orders.items()}
        terms = {path: order.terms for path, order in orders.items()}
        if not choice.launches:
            jobs = {path: order.job for path, order in orders.items()}
            return dict(zip(jobs, runner.run(jobs, labels=labels, terms=terms), strict=True))
        unfinished = {path: terms[path] for path in orders if not _is_complete(path)}
        if unfinished:
            runner.display.notes(str(folder), ["the jobs are launched in batches"])
            launch_stored(composer, words, folder, unfinished, runner)
        return {path: folders.read_result(path) for path in orders}

    return train


class Search:
    """The trials of one model on one dataset. `words` hold both its ranges and its fixed values."""

    def __init__(self, composer: Composer, words: Sequence[str], seed: int) -> None:
        if value_of("hydra.sweep.subdir", words):
            raise GnnrunError("A search numbers its trials' folders. Remove hydra.sweep.subdir.")
        self.composer = composer
        self.dimensions = dimensions_of(composer, words)
        self.fixed = [word for word in words if key_of(word) not in self.dimensions]
        self.seed = seed
        self.trials: list[Trial] = []
        if not self.dimensions:
            raise GnnrunError(
                "The command fixes every setting of the space, so there is nothing to search. "
                'Remove some, or give a range such as "optimizer.lr=interval(0.001,0.1)".'
            )

    @property
    def best(self) -> Trial | None:
        """The earliest of those with the best mean validation score."""
        scored = [trial for trial in self.trials if trial.gain is not None]
        return max(scored, key=lambda trial: trial.gain or 0, default=None)

    def draw(self, count: int) -> list[dict[str, str]]:
        from gnnrun.studies.tuning.drawing import draw  # Loads Optuna.

        return draw(self.dimensions, self.trials, count, self.seed)

    def plan(self, settings: Mapping[str, str]) -> Job:
        composed = self.composer.compose([*self.fixed, *(f"{k}={v}" for k, v in settings.items())])
        return plan_job(composed, self.composer.catalog.own_folders, in_sweep=True)

    def require_valid_space(self, tries: int = 8) -> None:
        """Some settings may not go together, but a mistyped key would fail every trial."""
        for settings in self.draw(tries):
            if (problem := self.plan(settings).invalid) is None:
                return
        raise GnnrunError(problem)

    def next_jobs(self, folder: Path, batch: int, total: int) -> dict[Path, Job]:
        """The jobs of the next batch, which are drawn and stored unless they already are."""
        numbers = range(len(self.trials), min(len(self.trials) + batch, total))
        drawn: list[dict[str, str]] = []
        jobs = {}
        for place, number in enumerate(numbers):
            path = folder / str(number)
            with contextlib.suppress(FileNotFoundError, folders.Damaged):
                jobs[path] = folders.read_job(path)
                if jobs[path].invalid is None:
                    mend_paths(jobs[path], path)
                continue
            drawn = drawn or self.draw(batch)
            jobs[path] = self.plan(drawn[place])
            follow_earlier_trial(jobs[path], path)
            folders.write_job(path, jobs[path])
        return jobs


class PrunedSearch(Search):
    """Its trials are never tested. Each begins with one run, and gets its others if that earns
    them. `base` is the job without the ranges, whose data has been read."""

    def __init__(self, composer: Composer, words: Sequence[str], base: Job, prunes: bool) -> None:
        super().__init__(composer, words, seed=base.seeds[0])
        self.base = base
        self.prunes = prunes
        self.runs = int(value_of("runs", words) or 1)

    def draw(self, count: int) -> list[dict[str, str]]:
        from gnnrun.studies.tuning.drawing import rounded, starting_settings  # Loads Optuna.

        return [
            rounded(settings, self.dimensions) | starting_settings(number, self.dimensions)
            for number, settings in enumerate(super().draw(count), start=len(self.trials))
        ]

    def plan(self, settings: Mapping[str, str]) -> Job:
        job = super().plan(settings)
        job.seeds = job.seeds[:1]
        return job

    def hurdles(self) -> Hurdles:
        """For the next batch. The history always has the loss, and has the metric if it is cheap
        or monitored."""
        config, score = self.base.config, f"val_{self.base.metric}"
        is_recorded = score in ("val_acc", config["stopping"].get("monitor"))
        if not self.prunes:
            return Hurdles()
        watched = score if is_recorded else "val_loss"
        return hurdles_after(self.trials, watched, config["trainer"]["epochs"])

    def record(self, result: Result, hurdles: Hurdles) -> Trial:
        trial = judge(result, hurdles, self.trials, self.prunes and self.runs > 1)
        self.trials.append(trial)
        return trial


def run_batch(searches: Mapping[Path, PrunedSearch], batch: int, total: int, train: Train) -> None:
    """The next batch of every search, all at once. The keys are the searches' folders."""
    orders: dict[Path, Order] = {}
    for folder, search in searches.items():
        terms = Terms(is_tested=False, hurdles=search.hurdles())
        for path, job in search.next_jobs(folder, batch, total).items():
            if len(job.seeds) > 1 and not folders.SeedFolder(path, job.seeds[0]).read_run():
                give_seeds(path, job, job.seeds[:1])
            label = f"trial {path.name}, {search.base.model} on {search.base.dataset}"
            orders[path] = Order(job, label, terms)
    # A stored trial may have earned its other runs already. Those face no hurdles.
    results = train({path: order for path, order in orders.items() if len(order.job.seeds) <= 1})

    promising: dict[Path, Trial] = {}
    for path, order in orders.items():
        search = searches[path.parent]
        result = results.get(path) or folders.assemble_result(path, order.job, [])
        trial = search.record(result, order.terms.hurdles)
        if result.runs and not trial.is_pruned and search.runs > 1:
            promising[path] = trial
            seeds = [result.seeds[0] + run for run in range(search.runs)]
            job = folders.read_job(path)
            if job.seeds != seeds:
                give_seeds(path, job, seeds)
            mend_paths(job, path)
            orders[path] = Order(job, order.label, Terms(is_tested=False))
    for path, result in train({path: orders[path] for path in promising}).items():
        promising[path].result = result


def give_seeds(folder: Path, job: Job, seeds: list[int]) -> None:
    """Store the job with these seeds, keeping the runs that it has."""
    job.seeds = seeds
    if stored := folders.read_intact_result(folder):
        folders.write_result(folders.assemble_result(folder, job, [], stored.runs))
    folders.write_job(folder, job)


def _is_complete(folder: Path) -> bool:
    stored = folders.read_intact_result(folder)
    return stored is not None and stored.complete
