"""A learner and its post-processing, which together give every node its logits."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.config.training import CorrectAndSmooth
from gnnrun.data.graph import UNLABELLED, Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.ops.sparse import to_device
from gnnrun.training.learners.base import Learner
from gnnrun.training.learners.label_prop import LabelPropagation
from gnnrun.training.learners.network import Network
from gnnrun.training.propagation import correct_and_smooth

LEARNERS: dict[str, type[Learner]] = {"label_prop": LabelPropagation}  # The rest are networks.


class Classifier:
    """It hides every label outside `split.train` and `split.val`, also from its learner."""

    def __init__(
        self, config: Config, graph: Graph, split: NodeSplit, device: torch.device
    ) -> None:
        known = np.concatenate([split.train, split.val])
        labels = np.full(graph.num_nodes, UNLABELLED)
        labels[known] = graph.labels[known]
        self.config = config
        self.graph = replace(graph, labels=labels)
        self.split = split
        self.device = device
        self.shown_at_test = known if config.model.tests_with_val_labels else split.train
        self.learner = LEARNERS.get(config.model.name, Network)(config, self.graph, split, device)

    def logits(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """Final logits of sorted `nodes`, on the CPU, for a model shown the labels of `shown`."""
        graph, smoothing = self.graph, self.config.postprocess
        if not isinstance(smoothing, CorrectAndSmooth):
            return self.learner.logits(nodes, shown).float().cpu()
        sources = to_device(self.split.train, self.device)
        labels = to_device(graph.labels[self.split.train], self.device)
        logits = self.learner.logits(np.arange(graph.num_nodes), shown)
        logits = correct_and_smooth(graph.adjacency, sources, labels, logits, smoothing)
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
