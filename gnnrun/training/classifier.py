"""A model, its graph and its post-processing, which together give every node its logits."""

from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.config import Config, CorrectAndSmooth, NeighborSampler
from gnnrun.data.graph import UNLABELLED, Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.models import label_prop
from gnnrun.ops.sparse import to_device
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import devices, workload
from gnnrun.training.batches import FullBatch, SampledBatches, inductive_adjacency
from gnnrun.training.distributed import Team
from gnnrun.training.inference import Inference
from gnnrun.training.loop import Trainer
from gnnrun.training.propagation import correct_and_smooth, propagate_labels

ABSENT_WEIGHT = 1e-12  # Not 0, under which a loss over such nodes alone would be undefined.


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
            sampler = config.sampler
            budget = sampler.eval_edges if isinstance(sampler, NeighborSampler) else None
            self.inference = Inference(model, self._place(graph.adjacency), labels, budget)

    def trainer(self, team: Team) -> Trainer:
        assert self.inference is not None
        config, split = self.config, self.split
        model, placed = self.inference.model, self.inference.graph
        weights = self._class_weights()
        batches: FullBatch | SampledBatches
        if isinstance(config.sampler, NeighborSampler):
            if config.sampler.inductive:
                adjacency = inductive_adjacency(self.graph.adjacency, split)
                placed = placed.with_matrix(config.model.matrix(adjacency))
            node_weights = weights[self.graph.labels]
            batches = SampledBatches(model, placed, config.sampler, team, node_weights)
        else:
            batches = FullBatch(model, placed, split.train)
            gpu_bytes = devices.free_gpu_memory(self.device)
            workload.require_room_for_batch(config, batches.batch, gpu_bytes)
        class_weights = to_device(weights, self.device) if config.trainer.class_weights else None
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
        val = logits[torch.from_numpy(nodes.searchsorted(split.val))]
        if self.config.model.tests_with_val_labels:
            return val, self.logits(split.test, self.shown_at_test)
        return val, logits[torch.from_numpy(nodes.searchsorted(split.test))]

    def _place(self, adjacency: sparse.csr_array) -> DeviceGraph:
        features, free = self.graph.features, devices.free_gpu_memory(self.device)
        fits = free is None or (4 * features.size < free / 2 and not self.config.dataset.mmap)
        resident = fits or not isinstance(self.config.sampler, NeighborSampler)
        return DeviceGraph(self.config.model.matrix(adjacency), features, self.device, resident)

    def _class_weights(self) -> np.ndarray:
        classes = len(self.graph.classes)
        if not self.config.trainer.class_weights:
            return np.ones(classes, np.float32)
        counts = np.bincount(self.graph.labels[self.split.train], minlength=classes)
        weights = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
        # A class that no training node has cannot be learnt, so it must not choose the epoch.
        return np.where(counts > 0, weights, ABSENT_WEIGHT).astype(np.float32)
