"""Rounds of candidates until the time is up, and then their ensemble."""

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import msgspec
import numpy as np

from gnnrun import machine
from gnnrun.compose.composer import Composer
from gnnrun.config.models import EnsembleSettings
from gnnrun.errors import GnnrunError
from gnnrun.execution.precedents import read_alike
from gnnrun.execution.runner import Runner, keep_reading
from gnnrun.experiment import running
from gnnrun.machine import cores
from gnnrun.report.auto import short_name
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import AutoPlan, Candidate, Failure, Job, Result
from gnnrun.results.reopening import config_of
from gnnrun.studies.auto.candidates import Planner
from gnnrun.studies.auto.importance import importances
from gnnrun.studies.auto.portfolio import Portfolio, Recipe, words_of
from gnnrun.studies.auto.weighing import MOST_MEMBERS, weigh
from gnnrun.training.terms import OUT_OF_TIME, Cutoff, Terms
from gnnrun.training.workload import MOST_THREADS

FIRST_SHARE, LATER_SHARE = 0.15, 0.5  # Of the budget, the most that one candidate may take.
ROUND_SIZE = 3  # Candidates for each core, in a round after the portfolio.
SHORTEST_ROUND = 1.0  # In seconds.
EXPLAINING_SHARE = 0.05


class QuietAboutTime(Display):
    """Candidates that the time did not reach are no failures."""

    def failed(self, label: str, failure: Failure) -> None:
        if failure.message != OUT_OF_TIME:
            super().failed(label, failure)


class Auto:
    def __init__(
        self, folder: Path, plan: AutoPlan, portfolio: Portfolio, composer: Composer, runner: Runner
    ) -> None:
        self.folder = folder
        self.plan = plan
        self.runner = runner
        self.config, self.graph, self.devices = runner.prepare(plan.base, folder)
        keep_reading(self.graph, folder)
        self.portfolio = portfolio
        self.planner = Planner(plan, composer, self.graph)
        self.started = machine.now() - plan.spent  # Loading is not counted.
        self.slowest_epoch = 0.0
        for candidate in plan.candidates:
            self._learn_from(folders.read_result(folder / candidate.folder))
        self._collect()

    def run(self) -> Result:
        portfolio, budget = self.portfolio, self.plan.budget
        self._train(portfolio.recipes(portfolio.first), FIRST_SHARE * budget, is_portfolio=True)
        self._train(portfolio.recipes(portfolio.second), LATER_SHARE * budget, is_portfolio=True)
        while self._time_left() > SHORTEST_ROUND and (recipes := self._near_the_leaders()):
            if not self._train(recipes, LATER_SHARE * budget, is_portfolio=False):
                break
        if not self.plan.candidates:
            enough = math.ceil(max(4 * budget, 4 * self.plan.spent, 30))
            raise GnnrunError(
                f"No model finished in {budget:g} s. Go on with about {enough} s: "
                f"{folders.resume_command(self.folder)} budget={enough}"
            )
        result = self._ensemble()
        self._explain()
        return result

    def _time_left(self) -> float:
        """Less what the ensemble's members will take to be applied once more."""
        reserve = min(2 * MOST_MEMBERS * self.slowest_epoch, self.plan.budget / 5)
        return self.started + self.plan.budget - reserve - machine.now()

    def _near_the_leaders(self) -> list[Recipe]:
        rng = np.random.default_rng([self.config.seed, len(self.plan.tried)])
        drawn = (self.portfolio.near(self.plan.ranked, rng) for _ in range(ROUND_SIZE * cores()))
        return [recipe for recipe in drawn if recipe is not None]

    def _train(self, recipes: Sequence[Recipe], seconds: float, is_portfolio: bool) -> bool:
        """One round. Returns whether any of its recipes could be tried."""
        jobs: dict[Path, tuple[str, Job]] = {}
        for recipe in recipes:
            name = " ".join(words_of(recipe))
            left = self._time_left()
            if (is_portfolio and name in self.plan.tried) or left <= 0:
                continue
            # Only the initial weights and dropout change with the seed, as the split is pinned.
            seed = self.config.seed + (0 if is_portfolio else len(self.plan.tried) + len(jobs))
            if planned := self.planner.job_for(recipe, seed, min(seconds, left)):
                folder = folders.claim(self.folder / folders.CANDIDATES / recipe["model"], True)
                read_alike(planned[1], folder, self.plan.base, self.folder)
                jobs[folder] = name, planned[1]
        terms = Terms(machine.now() + self._time_left(), seconds, is_tested=False)
        try:
            labels = {folder: short_name(job.overrides) for folder, (_, job) in jobs.items()}
            results = self.runner.run(
                {folder: job for folder, (_, job) in jobs.items()},
                labels=labels,
                terms=dict.fromkeys(jobs, terms),
            )
            for (name, _), result in zip(jobs.values(), results, strict=True):
                if result.failures and result.failures[0].message != OUT_OF_TIME:
                    self.plan.tried.append(name)
                    self._note(f"{result.model} failed: {result.failures[0].message}")
        finally:  # Also at Ctrl-C, so that what has finished is kept.
            self.runner.pool.stop_busy()
            self._collect({folder: name for folder, (name, _) in jobs.items()})
        return bool(jobs)

    def _collect(self, names: Mapping[Path, str] | None = None) -> None:
        """Record the candidates that have finished, and remove those that have not."""
        known = {candidate.folder for candidate in self.plan.candidates}
        self.plan.spent = machine.now() - self.started
        for folder in sorted((self.folder / folders.CANDIDATES).glob("*")):
            if (name := folder.relative_to(self.folder).as_posix()) in known:
                continue
            has_job = (folder / folders.JOB).exists()
            result = folders.read_result(folder) if has_job else None
            score = result.summary.get(f"val_{self.plan.base.metric}") if result else None
            if result is None or score is None:
                shutil.rmtree(folder)
                continue
            (run,) = result.runs
            self._learn_from(result)
            self.plan.tried.append((names or {}).get(folder, " ".join(result.overrides)))
            config = config_of(result, {})
            ago = machine.now() - (SeedFolder(folder, run.seed).path / "run.json").stat().st_mtime
            candidate = Candidate(
                folder=name,
                words=result.overrides,
                seed=run.seed,
                score=score.mean,
                seconds=run.seconds,
                finished_at=min(max(self.plan.spent - ago, run.seconds), self.plan.spent),
                uses_graph=config.model.hops > 0 or config.postprocess.name != "none",
            )
            self.plan.candidates.append(candidate)
        folders.write_record(self.folder / folders.AUTO, self.plan)

    def _learn_from(self, result: Result) -> None:
        """How fast this machine is."""
        for run in result.runs:
            self.planner.learn_from(result, run)
            self.slowest_epoch = max(self.slowest_epoch, run.epoch_seconds)

    def _note(self, text: str) -> None:
        if text not in self.plan.notes:
            self.plan.notes.append(text)

    def _ensemble(self) -> Result:
        """The only model that is scored on the test nodes."""
        plan = self.plan
        seeds = [SeedFolder(self.folder / each.folder, each.seed) for each in plan.candidates]
        truth = self.graph.truth[self.planner.split.val]
        weights = weigh([seed.read_estimates() for seed in seeds], truth).tolist()
        for candidate, weight in zip(plan.candidates, weights, strict=True):
            candidate.weight = weight
        members = [candidate for candidate in plan.candidates if candidate.weight]
        configs = [config_of(folders.read_job(self.folder / each.folder), {}) for each in members]
        settings = EnsembleSettings(
            name="ensemble",
            members=[member.folder for member in members],
            weights=[member.weight for member in members],
            reach=max(config.model.hops for config in configs),
            spreads_labels=any(config.spreads_labels for config in configs),
        )
        job = msgspec.structs.replace(plan.base, model="auto", threads=min(cores(), MOST_THREADS))
        job.config = job.config | {"model": asdict(settings)}
        job.ignores_edge_weights = False
        # A run that is resumed with more time replaces its final model.
        (self.folder / folders.RESULT).unlink(missing_ok=True)
        shutil.rmtree(SeedFolder(self.folder, self.config.seed).path, ignore_errors=True)
        folders.write_record(self.folder / folders.AUTO, plan)
        self.runner.pool.close()
        return self.runner.run({self.folder: job})[0]

    def _explain(self) -> None:
        readers = [each for each in self.plan.ranked if "model=label_prop" not in each.words]
        if readers and self.graph.positions is None:
            cutoff = Cutoff(self.started + (1 + EXPLAINING_SHARE) * self.plan.budget + 3)
            with running(self.config, self.devices[0], min(cores(), MOST_THREADS)) as device:
                folder = self.folder / readers[0].folder
                self.plan.importances = importances(folder, self.config, self.graph, device, cutoff)
        self.plan.spent = machine.now() - self.started
        folders.write_record(self.folder / folders.AUTO, self.plan)
