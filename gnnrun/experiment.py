"""One seed of one config: train, score once, and store. No Hydra from here down."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.models import EnsembleSettings
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.errors import GnnrunError
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Progress, Run
from gnnrun.training import devices, metrics, workload
from gnnrun.training.distributed import Team
from gnnrun.training.learners.base import Learner
from gnnrun.training.loop import require_finite
from gnnrun.training.objectives.base import Objective
from gnnrun.training.predictor import Predictor
from gnnrun.training.stopping import monitored_metrics
from gnnrun.training.terms import Terms

PICTURED_NODES = 1500
CHOSEN = "on the chosen weights"


def checked_split(config: Config, graph: Graph, seed: int) -> NodeSplit:
    """The seed's split, if its validation nodes can give what the config monitors."""
    split = draw_split(graph, config.split, seed)
    monitored = monitored_metrics(config) if config.model.trains else set()
    if monitored and len(split.val) == 0:
        raise GnnrunError(
            "The split has no validation nodes to choose the weights by. Give it some, or train "
            "without them: stopping=none stopping.keep=last scheduler=none."
        )
    # Some scores are not defined for nodes that are all alike.
    undefined = sorted(monitored & {"val_auc", "val_ap", "val_r2"})
    if undefined and (graph.truth[split.val] == graph.truth[split.val[0]]).all():
        raise GnnrunError(
            f"{undefined[0]} needs two classes or amounts among the validation nodes. Set "
            "stopping.monitor=val_loss."
        )
    return split


@contextmanager
def running(config: Config, device: str, threads: int) -> Iterator[torch.device]:
    try:
        with devices.configured(torch.device(device), threads, config.trainer.deterministic):
            yield torch.device(device)
    except (MemoryError, RuntimeError) as error:
        if not devices.is_out_of_memory(error):
            raise
        raise GnnrunError(f"Out of memory on {device}. {workload.memory_remedy(config)}") from error


def run_seed(
    config: Config,
    graph: Graph,
    folder: SeedFolder,
    device: str,
    threads: int,
    report: Callable[[Progress], None],
    team: Team,
    terms: Terms,
) -> Run | None:
    """Returns None in a process that does not lead its team."""
    started = time.perf_counter()
    cutoff = terms.begin()
    split = checked_split(config, graph, folder.seed)
    with running(config, device, threads) as place:
        devices.reseed(place, folder.seed)
        predictor = Predictor(config, graph, split, place)
        fit = predictor.learner.fit(folder, team, report, cutoff)
        if not team.leads:
            return None
        run = Run(
            seed=folder.seed,
            **asdict(fit),
            **_final_scores(predictor, graph, folder, terms.is_tested),
            split=split.fingerprint,
            split_sizes=(len(split.train), len(split.val), len(split.test)),
            device=torch.cuda.get_device_name(place) if place.type == "cuda" else place.type,
            threads=threads,
            processes=team.size,
        )
        if config.trainer.save_embeddings and config.model.trains and folder.seed == config.seed:
            _save_picture(predictor.learner, graph, split, folder)
    run.seconds = time.perf_counter() - started
    folder.finish(run)
    return run


def _final_scores(
    predictor: Predictor, graph: Graph, folder: SeedFolder, is_tested: bool
) -> dict[str, Any]:
    """The only place where test labels are read, once everything has been fitted."""
    objective, split = predictor.objective, predictor.split
    val_outputs, test_outputs = predictor.val_and_test_outputs()
    require_finite({"an output": test_outputs.sum().item() + val_outputs.sum().item()}, CHOSEN)
    scores: dict[str, float] = {}
    if len(split.val):
        predicted = objective.val_predictions(val_outputs)
        scores |= _scores("val", objective, val_outputs, predicted, graph.truth[split.val])
    if objective.calibrates:
        objective.fitted |= objective.fit_validation(val_outputs, graph.truth[split.val])
    if not is_tested:
        require_finite(scores, CHOSEN)
        folder.write_estimates(objective.estimates(val_outputs, objective.fitted))
        return {**scores, "fitted": objective.fitted}

    truth = graph.truth[split.test]
    predicted = objective.predict(test_outputs, objective.fitted)
    scores |= _scores("test", objective, test_outputs, predicted, truth)
    require_finite(scores, CHOSEN)
    details = objective.details(test_outputs, truth, split.test)
    if isinstance(predictor.config.model, EnsembleSettings):  # It has no seeds to give a spread.
        details["test_margin"] = objective.margin(test_outputs, truth)
    return {**scores, **details, "baseline": objective.baseline(truth), "fitted": objective.fitted}


def _scores(
    part: str, objective: Objective, outputs: Tensor, predicted: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    scores = {"loss": objective.final_loss(outputs, truth)}
    scores |= objective.scores(predicted, truth) | objective.ranking_scores(outputs, truth)
    dataset = objective.config.dataset
    if dataset.reader == "ogb":
        scores["acc"] = metrics.ogb_accuracy(dataset.name, predicted, truth)
    return {f"{part}_{name}": value for name, value in scores.items()}


def _save_picture(learner: Learner, graph: Graph, split: NodeSplit, folder: SeedFolder) -> None:
    from sklearn.manifold import TSNE

    nodes = np.sort(np.random.default_rng(0).permutation(split.test)[:PICTURED_NODES])
    points = learner.embeddings(nodes, split.train).cpu().numpy()
    if len(nodes) > 3 and points.std(axis=0).any():  # Else there is nothing to lay out.
        layout = TSNE(perplexity=min(30, (len(nodes) - 1) / 3), init="random", random_state=0)
        folder.write_picture(layout.fit_transform(points), graph.labels[nodes])
