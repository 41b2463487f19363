"""An objective, a learner and its post-processing, which together give every node outputs."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.config.training import CorrectAndSmooth, ResidualSettings
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.ops.sparse import to_device
from gnnrun.training.learners.base import Learner
from gnnrun.training.learners.label_prop import LabelPropagation
from gnnrun.training.learners.network import Network
from gnnrun.training.objectives.base import Fitted
from gnnrun.training.objectives.choice import OBJECTIVES
from gnnrun.training.propagation import correct_and_smooth
from gnnrun.training.residuals import spread_residuals

LEARNERS: dict[str, type[Learner]] = {"label_prop": LabelPropagation}  # The rest are networks.


class Predictor:
    """It hides every label outside `split.train` and `split.val`, also from its own parts.
    `fitted` is that of a stored run."""

    def __init__(
        self,
        config: Config,
        graph: Graph,
        split: NodeSplit,
        device: torch.device,
        fitted: Fitted | None = None,
    ) -> None:
        known = np.concatenate([split.train, split.val])
        self.config = config
        self.graph = graph.knowing_only(known)
        self.split = split
        self.device = device
        self.shown_at_test = known if config.model.tests_with_val_labels else split.train
        self.objective = OBJECTIVES[graph.task](config, self.graph, split, device, fitted or {})
        self.learner = LEARNERS.get(config.model.name, Network)(self.objective)

    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """Those of sorted `nodes`, on the CPU, for a model that is shown the labels of `shown`."""
        graph, train, settings = self.graph, self.split.train, self.config.postprocess
        if settings.name == "none":
            return self.learner.outputs(nodes, shown).float().cpu()
        outputs = self.learner.outputs(np.arange(graph.num_nodes), shown)
        if isinstance(settings, CorrectAndSmooth):
            known = to_device(train, self.device), to_device(graph.labels[train], self.device)
            outputs = correct_and_smooth(graph.adjacency, *known, outputs, settings).cpu()
        else:
            assert isinstance(settings, ResidualSettings)
            outputs = outputs.float().cpu()
            residuals = (self.objective.goals() - outputs.numpy())[train, 0]
            spread = spread_residuals(graph.adjacency, train, residuals, settings.steps)
            outputs = outputs + torch.from_numpy(spread).float()[:, None]
        return outputs[torch.from_numpy(nodes)]

    def val_and_test_outputs(self) -> tuple[Tensor, Tensor]:
        """In one pass, unless the test nodes are shown more labels."""
        split = self.split
        nodes = np.union1d(split.val, split.test)
        outputs = self.outputs(nodes, split.train)
        val = outputs[torch.from_numpy(nodes.searchsorted(split.val))]
        if self.config.model.tests_with_val_labels:
            return val, self.outputs(split.test, self.shown_at_test)
        return val, outputs[torch.from_numpy(nodes.searchsorted(split.test))]
