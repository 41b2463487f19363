"""A rough guess at how long some jobs will take, from the sizes of their graphs and models."""

from collections.abc import Iterable

from gnnrun.config.models import GatSettings
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph, stored_values
from gnnrun.data.load import GraphKeeper
from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError
from gnnrun.machine import cores
from gnnrun.results.records import Job
from gnnrun.results.reopening import config_of
from gnnrun.training.stopping import Rule
from gnnrun.training.workload import forward_work

# Fitted to the shipped recipes, on one core of a server processor with AVX2.
WORK_PER_SECOND = 1.2e10  # An epoch takes its `forward_work` divided by this.
WORK_PER_DROPPED_VALUE = 100
SECONDS_PER_EPOCH = 0.001  # However small it is.
PATIENCES = 8  # Early stopping ends a run after about this many times its patience.


def describe_duration(jobs: Iterable[Job]) -> str | None:
    """One sentence on the jobs whose data can be read, or None if there are none."""
    graphs = GraphKeeper()
    runs = 0
    seconds = 0.0
    unreadable = []
    valid = [job for job in jobs if job.invalid is None]
    for job in sorted(valid, key=lambda job: job.dataset):  # So that each graph is loaded once.
        if job.dataset in unreadable:
            continue
        config = config_of(job, {})
        try:
            seconds += len(job.seeds) * _run_seconds(config, graphs.load(config.dataset, config))
            runs += len(job.seeds)
        except (GnnrunError, OSError, MemoryError):  # The runner will say what is wrong.
            unreadable.append(job.dataset)
    if not runs:
        return None
    without = f", without {', '.join(unreadable)}" if unreadable else ""
    return (
        f"{runs:,} {'run' if runs == 1 else 'runs'}{without}: {in_words(seconds / cores())} on "
        "this machine's CPU. runs=, dataset= and model= narrow a table."
    )


def in_words(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"roughly {seconds / length:,.0f} {unit}"
    return "a minute or less"


def _run_seconds(config: Config, graph: Graph) -> float:
    """On one core."""
    model = config.model
    if not model.trains:
        return 0
    split = draw_split(graph, config.split, config.seed)
    work = forward_work(config, graph, split)
    if isinstance(model, GatSettings) and model.original:  # Each head drops the features anew.
        reached = len(split.train) * (1 + graph.degrees.mean()) ** min(model.hops, 10)
        dropped = stored_values(graph.features).size * min(1, reached / graph.num_nodes)
        work += WORK_PER_DROPPED_VALUE * model.heads * dropped
    epochs = min(config.trainer.epochs, PATIENCES * Rule.of(config.stopping).patience)
    return epochs * (SECONDS_PER_EPOCH + work / WORK_PER_SECOND)
