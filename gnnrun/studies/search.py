"""`-m search=optuna`: one search, whose trials are all run in full and ranked."""

import re
from pathlib import Path

import yaml

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.compose.plugins import PluginChoice
from gnnrun.compose.spaces import (
    configured_params,
    dimensions_of,
    model_space,
    require_enough_settings,
)
from gnnrun.config.keys import key_of
from gnnrun.execution.runner import Runner
from gnnrun.files import write_atomically
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.identity import typed_settings
from gnnrun.results.records import FORMAT, Result, Sweep
from gnnrun.studies.tuning.pruning import Trial
from gnnrun.studies.tuning.resuming import require_no_fewer, stored_composer, whole_number
from gnnrun.studies.tuning.trials import Order, Search, trainer_for

TRIALS_KEY = "hydra.sweeper.n_trials"
SWEEPER_KEYS = re.compile(r"hydra\.sweeper\.(n_trials|n_jobs|sampler\.seed|params)\b")


class RankedSearch:
    def __init__(self, composer: Composer, words: list[str], choice: PluginChoice) -> None:
        sweeper = choice.config.hydra.sweeper
        self.composer = composer
        self.total = whole_number(TRIALS_KEY, sweeper.n_trials)
        self.batch = whole_number("hydra.sweeper.n_jobs", sweeper.n_jobs)
        seed = whole_number("hydra.sweeper.sampler.seed", sweeper.sampler.seed, least=0)
        self.search = Search(composer, [*configured_params(choice.config), *words], seed)
        self.plan = Sweep(
            format=FORMAT,
            jobs={},
            search=words,
            config_dirs=[str(folder.absolute()) for folder in composer.catalog.own_folders],
            working_dir=str(Path.cwd()),
        )

    def run(self, folder: Path, runner: Runner) -> list[Result]:
        search = self.search
        train = trainer_for(self.composer, search.fixed, folder, runner)
        while len(search.trials) < self.total:
            orders = {
                path: Order(job, f"trial {path.name}, {job.model} on {job.dataset}")
                for path, job in search.next_jobs(folder, self.batch, self.total).items()
            }
            search.trials += map(Trial, train(orders).values())
        if best := search.best:
            typed = typed_settings(best.result)
            params = {key: yaml.safe_load(typed[key]) for key in search.dimensions if key in typed}
            summary = {"name": "optuna", "best_params": params, "best_value": best.gain}
            write_atomically(folder / folders.BEST_TRIAL, yaml.safe_dump(summary, sort_keys=False))
        return [trial.result for trial in search.trials]


def plan_search(composer: Composer, overrides: list[str], choice: PluginChoice) -> RankedSearch:
    """A typo or missing data would fail every trial, so they are found before the first."""
    given = [*configured_params(choice.config), *overrides]
    dimensions = dimensions_of(composer, given)
    trials = whole_number(TRIALS_KEY, choice.config.hydra.sweeper.n_trials)
    require_enough_settings(composer, given, trials)
    composed = composer.compose([word for word in given if key_of(word) not in dimensions])
    changes = {} if choice.runs_on_this_machine else {"device": "cpu"}  # A login node has no GPU.
    with Runner(Display(quiet=True), changes) as runner:
        runner.prepare(plan_job(composed, []))
    space = {} if dimensions else model_space(composer.catalog, composed)
    study = RankedSearch(composer, [*overrides, *(f"{k}={v}" for k, v in space.items())], choice)
    study.search.require_valid_space()
    return study


def resume_search(
    folder: Path, plan: Sweep, trusted: bool, runner: Runner, trials: int | None = None
) -> list[Result]:
    """Finish the stored trials, and draw the others in the light of them."""
    assert plan.search is not None
    words = []
    for word in plan.search:
        key = key_of(word)
        if key.startswith(("hydra.sweeper", "hydra/sweeper")) and not SWEEPER_KEYS.match(key):
            runner.display.say(f"{word} was for Hydra's plugin, and is left out.", "yellow")
        else:
            words.append(word)
    absolute = folder.absolute()
    with stored_composer(folder, words, plan.config_dirs, plan.working_dir, trusted) as composer:
        study = RankedSearch(composer, words, PluginChoice(composer, words))
        if trials is not None:
            require_no_fewer("trials", trials, study.total)
            words = [word for word in words if key_of(word) != TRIALS_KEY]
            study.total = trials
            study.plan.search = [*words, f"{TRIALS_KEY}={trials}"]
            folders.write_record(absolute / folders.SWEEP, study.plan)
        return study.run(absolute, runner)
