"""Label propagation, in the form of Huang et al. 2021, arXiv:2010.13993."""

import numpy as np
from torch import Tensor

from gnnrun.config.models import LabelPropSettings
from gnnrun.ops.sparse import to_device
from gnnrun.training.learners.base import Learner
from gnnrun.training.propagation import propagate_labels


class LabelPropagation(Learner):
    def logits(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        graph, settings = self.graph, self.config.model
        assert isinstance(settings, LabelPropSettings)
        sources = to_device(self.split.train, self.device)
        labels = to_device(graph.labels[self.split.train], self.device)
        logits = propagate_labels(graph.adjacency, sources, labels, len(graph.classes), settings)
        return logits[to_device(nodes, self.device)]
