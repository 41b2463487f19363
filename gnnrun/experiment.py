"""One seed of one config: train, score once, and store. No Hydra from here down."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.errors import GnnrunError
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Progress, Run
from gnnrun.training import devices, metrics, workload
from gnnrun.training.classifier import Classifier
from gnnrun.training.distributed import Team
from gnnrun.training.learners.base import Learner
from gnnrun.training.loop import monitored_metrics, require_finite

PICTURED_NODES = 1500


def checked_split(config: Config, graph: Graph, seed: int) -> NodeSplit:
    """The seed's split, if its validation nodes can give what the config monitors."""
    split = draw_split(graph, config.split, seed)
    monitored = monitored_metrics(config) if config.model.trains else set()
    if monitored and len(split.val) == 0:
        raise GnnrunError(
            "The split has no validation nodes to choose the weights by. Give it some, or train "
            "without them: stopping=none stopping.keep=last scheduler=none."
        )
    if "val_auc" in monitored and len(np.unique(graph.labels[split.val])) < 2:
        raise GnnrunError("val_auc needs two classes among the validation nodes. Monitor val_loss.")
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
) -> Run | None:
    """Returns None in a process that does not lead its team."""
    started = time.perf_counter()
    split = checked_split(config, graph, folder.seed)
    with running(config, device, threads) as place:
        devices.reseed(place, folder.seed)
        classifier = Classifier(config, graph, split, place)
        fit = classifier.learner.fit(folder, team, report)
        if not team.leads:
            return None
        run = Run(
            seed=folder.seed,
            **asdict(fit),
            **_final_scores(classifier, graph),
            split=split.fingerprint,
            split_sizes=(len(split.train), len(split.val), len(split.test)),
            device=torch.cuda.get_device_name(place) if place.type == "cuda" else place.type,
            threads=threads,
            processes=team.size,
        )
        if config.trainer.save_embeddings and config.model.trains and folder.seed == config.seed:
            _save_picture(classifier.learner, graph, split, folder)
    run.seconds = time.perf_counter() - started
    folder.finish(run)
    return run


def _final_scores(classifier: Classifier, graph: Graph) -> dict[str, Any]:
    """The only place where test labels are read."""
    config, split = classifier.config, classifier.split
    extra = ["f1", "auc"] if len(graph.classes) == 2 or config.metric == "auc" else ["f1"]
    val_logits, test_logits = classifier.val_and_test_logits()
    val_labels, test_labels = (torch.from_numpy(graph.labels[s]) for s in (split.val, split.test))
    scores: dict[str, float] = {}
    parts = {"val": (val_logits, val_labels), "test": (test_logits, test_labels)}
    for part, (logits, labels) in parts.items():
        if len(labels):
            scores |= {f"{part}_{k}": v for k, v in metrics.score(logits, labels, extra).items()}
            if config.dataset.reader == "ogb":
                scores[f"{part}_acc"] = metrics.ogb_accuracy(config.dataset.name, logits, labels)
    require_finite(scores, "on the chosen weights")
    majority = np.bincount(graph.labels[split.train]).argmax()
    return {
        **scores,
        "majority_acc": float(np.mean(graph.labels[split.test] == majority)),
        "confusion": metrics.confusion(test_logits, test_labels),
        "by_degree": metrics.by_degree(test_logits, test_labels, graph.degrees[split.test]),
    }


def _save_picture(learner: Learner, graph: Graph, split: NodeSplit, folder: SeedFolder) -> None:
    from sklearn.manifold import TSNE

    nodes = np.sort(np.random.default_rng(0).permutation(split.test)[:PICTURED_NODES])
    points = learner.embeddings(nodes, split.train).cpu().numpy()
    if len(nodes) > 3 and points.std(axis=0).any():  # Else there is nothing to lay out.
        layout = TSNE(perplexity=min(30, (len(nodes) - 1) / 3), init="random", random_state=0)
        folder.write_picture(layout.fit_transform(points), graph.labels[nodes])
