"""Label propagation, in the form of Huang et al. 2021, arXiv:2010.13993."""

import numpy as np
from torch import Tensor

from gnnrun.config.models import LabelPropSettings
from gnnrun.data.adjacency import normalized
from gnnrun.ops.sparse import to_device
from gnnrun.training.learners.base import Learner
from gnnrun.training.propagation import propagate_labels


class LabelPropagation(Learner):
    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        graph, settings = self.graph, self.config.model
        assert isinstance(settings, LabelPropSettings)
        if graph.values is not None:
            return self._weighted_means(settings)[to_device(nodes, self.device)]
        sources = to_device(self.split.train, self.device)
        labels = to_device(graph.labels[self.split.train], self.device)
        logits = propagate_labels(graph.adjacency, sources, labels, len(graph.classes), settings)
        return logits[to_device(nodes, self.device)]

    def _weighted_means(self, settings: LabelPropSettings) -> Tensor:
        """Amounts and flags spread beside a column of ones, whose sum then divides them. A node
        that nothing reaches gets the mean of the training nodes."""
        train = self.split.train
        goals = self.objective.goals()[train]
        start = np.zeros((self.graph.num_nodes, goals.shape[1] + 1), np.float32)
        start[train, :-1] = goals
        start[train, -1] = 1
        matrix = normalized(self.graph.adjacency, settings.normalize)
        sums = start
        for _ in range(settings.steps):
            sums = settings.alpha * (matrix @ sums) + (1 - settings.alpha) * start
        means = (sums[:, :-1] + 1e-20 * goals.mean(axis=0)) / (sums[:, -1:] + 1e-20)
        return self.objective.from_mean_goals(to_device(means, self.device))
