"""One seed of one config: train, score once, and store. No Hydra from here down."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.config import Config, CorrectAndSmooth, NeighborSampler
from gnnrun.data.graph import UNLABELLED, Graph
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.errors import GnnrunError
from gnnrun.models import label_prop
from gnnrun.ops.sparse import to_device
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Epoch, Progress, Run
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import checkpoints, devices, metrics, workload
from gnnrun.training.batches import FullBatch, SampledBatches, inductive_adjacency
from gnnrun.training.distributed import Team
from gnnrun.training.inference import Inference
from gnnrun.training.loop import Trainer, monitored_metrics, require_finite
from gnnrun.training.propagation import correct_and_smooth, propagate_labels

PICTURED_NODES = 1500


class Classifier:
    """A config's model and post-processing on one graph, knowing no label outside `split.train`
    and `split.val`."""

    def __init__(
        self, config: Config, graph: Graph, split: NodeSplit, device: torch.device
    ) -> None:
        known = np.concatenate([split.train, split.val])
        labels = np.full(graph.num_nodes, UNLABELLED)
        labels[known] = graph.labels[known]
        self.config, self.graph, self.split = config, replace(graph, labels=labels), split
        self.device = device
        self.shown_at_test = known if config.model.tests_with_val_labels else split.train
        self.inference: Inference | None = None
        if config.model.trains:
            workload.require_room_for_weights(config, graph)
            model = config.model.build(graph.num_features, len(graph.classes)).to(device)
            budget = (
                config.sampler.eval_edges if isinstance(config.sampler, NeighborSampler) else None
            )
            self.inference = Inference(model, self._place(graph.adjacency), labels, budget)

    def trainer(self, team: Team) -> Trainer:
        assert self.inference is not None
        config, split, model, placed = (
            self.config,
            self.split,
            self.inference.model,
            self.inference.graph,
        )
        weights = self._class_weights()
        batches: FullBatch | SampledBatches
        if isinstance(config.sampler, NeighborSampler):
            if config.sampler.inductive:
                adjacency = inductive_adjacency(self.graph.adjacency, split)
                placed = placed.with_matrix(config.model.matrix(adjacency))
            batches = SampledBatches(
                model, placed, config.sampler, team, weights[self.graph.labels]
            )
        else:
            batches = FullBatch(model, placed, split.train)
            workload.require_room_for_batch(
                config, batches.batch, devices.free_gpu_memory(self.device)
            )
        class_weights = (
            torch.from_numpy(weights).to(self.device) if config.trainer.class_weights else None
        )
        return Trainer(config, self.inference, batches, split, class_weights, team)

    def logits(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """Final logits of sorted `nodes`, on the CPU, for a model shown the labels of `shown`."""
        config, graph, train = self.config, self.graph, self.split.train
        smoothing = config.postprocess if isinstance(config.postprocess, CorrectAndSmooth) else None
        if self.inference is not None and smoothing is None:
            return self.inference.logits(nodes, shown).float().cpu()
        known = to_device(train, self.device), to_device(graph.labels[train], self.device)
        if isinstance(config.model, label_prop.Options):
            logits = propagate_labels(graph.adjacency, *known, len(graph.classes), config.model)
        else:
            assert self.inference is not None
            logits = self.inference.logits(np.arange(graph.num_nodes), shown)
        if smoothing is not None:
            logits = correct_and_smooth(graph.adjacency, *known, logits, smoothing)
        return logits.cpu()[torch.from_numpy(nodes)]

    def val_and_test_logits(self) -> tuple[Tensor, Tensor]:
        """In one pass, unless the test nodes are shown more labels."""
        split = self.split
        nodes = np.union1d(split.val, split.test)
        logits = self.logits(nodes, split.train)
        val, test = (
            logits[torch.from_numpy(nodes.searchsorted(s))] for s in (split.val, split.test)
        )
        if self.shown_at_test is not split.train:
            test = self.logits(split.test, self.shown_at_test)
        return val, test

    def _place(self, adjacency: sparse.csr_array) -> DeviceGraph:
        features, free = self.graph.features, devices.free_gpu_memory(self.device)
        fits = free is None or (4 * features.size < free / 2 and not self.config.dataset.mmap)
        resident = fits or not isinstance(self.config.sampler, NeighborSampler)
        return DeviceGraph(self.config.model.matrix(adjacency), features, self.device, resident)

    def _class_weights(self) -> np.ndarray:
        counts = np.bincount(self.graph.labels[self.split.train], minlength=len(self.graph.classes))
        balanced = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
        return (balanced if self.config.trainer.class_weights else np.ones(len(counts))).astype(
            np.float32
        )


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
    started, split = time.perf_counter(), checked_split(config, graph, folder.seed)
    with running(config, device, threads) as place:
        devices.reseed(place, folder.seed)
        classifier = Classifier(config, graph, split, place)
        trainer = classifier.trainer(team) if config.model.trains else None
        if trainer is not None:
            _fit(trainer, folder, report)
        if not team.leads:
            return None
        run = Run(
            seed=folder.seed,
            **_final_scores(classifier, graph),
            split=split.fingerprint,
            split_sizes=(len(split.train), len(split.val), len(split.test)),
            device=torch.cuda.get_device_name(place) if place.type == "cuda" else place.type,
            threads=threads,
            processes=team.size,
        )
        if trainer is not None:
            _store_training(trainer, folder, run)
            if config.trainer.save_embeddings and folder.seed == config.seed:
                _save_picture(trainer.inference, graph, split, folder)
    run.seconds = time.perf_counter() - started
    folder.finish(run)
    return run


def _fit(trainer: Trainer, folder: SeedFolder, report: Callable[[Progress], None]) -> None:
    latest: Epoch = {}
    epochs = trainer.fit(folder.seed, folder.state, lambda at: report(at._replace(scores=latest)))
    if trainer.config.logger.name == "tensorboard" and trainer.team.leads:
        epochs = _logged_to_tensorboard(epochs, folder)
    for record in epochs:
        latest.update(record)


def _store_training(trainer: Trainer, folder: SeedFolder, run: Run) -> None:
    started = time.perf_counter()
    checkpoints.save(
        folder.checkpoint, {name: each.cpu() for name, each in trainer.weights.items()}
    )
    folder.write_history(trainer.history)
    run.epochs, run.best_epoch = len(trainer.history), trainer.best_epoch
    run.parameters = sum(parameter.numel() for parameter in trainer.model.parameters())
    run.first_epoch_seconds = trainer.seconds[0]
    run.train_seconds = sum(trainer.seconds) + time.perf_counter() - started


def _logged_to_tensorboard(epochs: Iterator[Epoch], folder: SeedFolder) -> Iterator[Epoch]:
    from torch.utils.tensorboard import SummaryWriter

    with ExitStack() as stack:
        writer = None
        for record in epochs:
            epoch = int(record["epoch"])  # A resumed run purges the epochs that it repeats.
            writer = writer or stack.enter_context(SummaryWriter(folder.path, purge_step=epoch))
            for name in record.keys() - {"epoch"}:
                writer.add_scalar(name.replace("_", "/", 1), record[name], epoch)
            yield record


def _final_scores(classifier: Classifier, graph: Graph) -> dict[str, Any]:
    """The only place where test labels are read."""
    config, split = classifier.config, classifier.split
    extra = ["f1", "auc"] if len(graph.classes) == 2 or config.metric == "auc" else ["f1"]
    val_logits, test_logits = classifier.val_and_test_logits()
    val_labels, test_labels = (torch.from_numpy(graph.labels[s]) for s in (split.val, split.test))
    scores: dict[str, float] = {}
    for part, logits, labels in (
        ("val", val_logits, val_labels),
        ("test", test_logits, test_labels),
    ):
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


def _save_picture(inference: Inference, graph: Graph, split: NodeSplit, folder: SeedFolder) -> None:
    from sklearn.manifold import TSNE

    nodes = np.sort(np.random.default_rng(0).permutation(split.test)[:PICTURED_NODES])
    points = inference.embeddings(nodes, split.train).cpu().numpy()
    if len(nodes) > 3 and points.std(axis=0).any():  # Else there is nothing to lay out.
        layout = TSNE(perplexity=min(30, (len(nodes) - 1) / 3), init="random", random_state=0)
        folder.write_picture(layout.fit_transform(points), graph.labels[nodes])
