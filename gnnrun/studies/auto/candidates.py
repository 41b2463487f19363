"""Recipes -> jobs that share the command's data and split, and that suit the time there is."""

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import value_of
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph, stored_values
from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import settle
from gnnrun.machine import free_memory
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.results.records import AutoPlan, Job, Run
from gnnrun.results.reopening import config_of
from gnnrun.studies.auto.portfolio import Recipe, words_of
from gnnrun.training.workload import likely_bytes

SHARED = ("dataset", "split", "metric", "calibrate", *PLACEMENT_KEYS)
FEWEST_EPOCHS = 40  # A network that cannot have so many is sampled, or left out.
MANY_VALIDATE = 500  # With so many validation nodes, accuracy is steady enough to stop by.
DEEPEST_SAMPLED = 3
SMALL_GRAPH = 3_000_000  # Edges, with each node counted as ten.
SAMPLING = {
    "sampler": "neighbor",
    "sampler.fanouts": "10",
    "trainer.eval_every": "1",
    "stopping.patience": "10",
    "optimizer.lr": "0.003",
}


class Planner:
    def __init__(self, plan: AutoPlan, composer: Composer, graph: Graph) -> None:
        self.plan = plan
        self.composer = composer
        self.graph = graph
        self.seconds_per_work = 0.0  # Measured on the networks that have finished.
        base = config_of(plan.base, {})
        self.split = draw_split(graph, base.split, base.seed)
        if not len(self.split.val):
            raise GnnrunError(
                "auto chooses on validation nodes, and the split has none. Give it some."
            )

    def job_for(self, recipe: Recipe, seed: int, seconds: float) -> tuple[Recipe, Job] | None:
        """The recipe as it will run, and its job. None if it does not suit the task or the time."""
        try:
            recipe = self._monitored(recipe)
            job, config = self._plan(recipe, seed)
            if config.model.trains and not self._fits(config, seconds):
                if not 0 < config.model.hops <= DEEPEST_SAMPLED or "sampler" in recipe:
                    return None
                recipe = recipe | SAMPLING
                job, config = self._plan(recipe, seed)
        except GnnrunError:  # Such as a postprocess for another task. Typos were refused earlier.
            return None
        return recipe, job

    def learn_from(self, job: Job, run: Run) -> None:
        config = config_of(job, {})
        if config.model.trains and config.sampler.name == "full" and run.epochs > 1:
            rate = run.epoch_seconds / self._work(config)
            self.seconds_per_work = min(self.seconds_per_work or rate, rate)

    def _monitored(self, recipe: Recipe) -> Recipe:
        """A deep network's loss rises long before its accuracy stops rising."""
        is_deep = "model.residual" in recipe
        if is_deep and self.plan.base.metric == "acc" and len(self.split.val) >= MANY_VALIDATE:
            return recipe | {"stopping.monitor": "val_acc"}
        return recipe

    def _plan(self, recipe: Recipe, seed: int) -> tuple[Job, Config]:
        base = self.plan.base
        # The dataset is named so that its presets apply. Its settings are those of the base job.
        dataset = value_of("dataset", base.overrides) or "demo"
        composed = self.composer.compose([f"dataset={dataset}", *words_of(recipe), f"seed={seed}"])
        composed.settings.update({key: base.config[key] for key in SHARED})
        job = plan_job(composed, self.composer.catalog.own_folders)
        job.overrides = words_of(recipe)
        job.dataset = base.dataset
        if job.config["stopping"]["monitor"] == "auto":
            job.config["stopping"]["monitor"] = base.config["stopping"]["monitor"]
        if self.graph.adjacency.nnz + self.graph.num_nodes * 10 < SMALL_GRAPH:
            job.config["trainer"]["threads"] = 1  # Several candidates at once are then faster.
        return job, settle(job, self.graph, {})

    def _fits(self, config: Config, seconds: float) -> bool:
        if config.sampler.name != "full":
            return True
        in_time = FEWEST_EPOCHS * self.seconds_per_work * self._work(config) <= seconds
        return in_time and likely_bytes(config, self.graph) < free_memory()

    def _work(self, config: Config) -> float:
        """In proportion to an epoch's time."""
        graph, (layers, width) = self.graph, config.model.size
        products = stored_values(graph.features).size + layers * graph.num_nodes * (width + 100)
        return (products + 3 * config.model.hops * graph.adjacency.nnz) * max(width, 16)
