"""Trials that a sweeper plugin draws, each in the light of the earlier ones' validation scores."""

import contextlib
import re
from pathlib import Path

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.compose.plugins import PluginChoice, run_plugins
from gnnrun.compose.spaces import search_space
from gnnrun.config.keys import key_of
from gnnrun.execution.runner import Runner
from gnnrun.named_classes import is_known_text_encoding, require_trust, untrusted
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import FORMAT, Result, Sweep


class Search:
    def __init__(self, composer: Composer, overrides: list[str], choice: PluginChoice) -> None:
        self.composer = composer
        self.overrides = overrides + search_space(composer, choice.config, overrides)
        self._check_fixed_settings(choice.runs_on_this_machine)
        self.plan = Sweep(
            format=FORMAT,
            jobs={},
            search=self.overrides,
            config_dirs=[str(folder.absolute()) for folder in composer.catalog.own_folders],
            working_dir=str(Path.cwd()),
        )

    def run(self, folder: Path, runner: Runner) -> list[Result]:
        return run_plugins(self.composer, self.overrides, folder, runner)

    def _check_fixed_settings(self, has_devices: bool) -> None:
        """A typo or missing data would fail every trial, so find them before the first."""
        fixed = [each for each in self.overrides if not self.composer.sweeps_over([each])]
        changes = {} if has_devices else {"device": "cpu"}  # A login node may have no GPU.
        with Runner(Display(quiet=True), changes) as runner:
            runner.prepare(plan_job(self.composer.compose(fixed), []))


def resume_search(folder: Path, plan: Sweep, trusted: bool, runner: Runner) -> list[Result]:
    """Replay the search. Its seeded sampler draws the same trials, and finished ones are read."""
    assert plan.search is not None
    for path in folder.glob(f"**/{folders.JOB}"):
        require_trust(folders.read_job(path.parent).config, trusted)
    # Hydra builds whatever class a config folder or one of its own settings names.
    risky = [each for each in plan.search if re.search(r"_target_|searchpath|setup", each)]
    risky += plan.config_dirs
    for override in plan.search:
        value = override.partition("=")[2].strip("'\"")
        if key_of(override) == "dataset.text" and not is_known_text_encoding(value):
            risky.append(override)
    if risky and not trusted:
        raise untrusted(risky[0])
    absolute = folder.absolute()
    with contextlib.chdir(plan.working_dir):  # Where its relative paths start.
        composer = Composer(Catalog([Path(path) for path in plan.config_dirs]))
        return run_plugins(composer, plan.search, absolute, runner)
