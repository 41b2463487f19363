"""`sampler=saint`: the subgraphs that random walks from training nodes visit."""

import numpy as np
from scipy import sparse

from gnnrun.config.training import SaintSettings
from gnnrun.data.adjacency import unweighted
from gnnrun.sampling.subgraphs import Subgraphs
from gnnrun.sampling.walks import Frequencies, Walks
from gnnrun.training.batches.base import Setup
from gnnrun.training.batches.subgraphs import SubgraphBatches
from gnnrun.training.batches.training_graph import training_adjacency, training_graph


class Batches(SubgraphBatches):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        options = setup.config.sampler
        assert isinstance(options, SaintSettings)
        adjacency = training_adjacency(setup)
        if not setup.config.model.uses_edge_weights:  # Then the degrees to keep are counts.
            adjacency = unweighted(adjacency)
        self.walks = Walks(adjacency, setup.split.train, options.roots, options.walk_length)
        self.frequencies = Frequencies(self.walks, options.coverage)
        self.subgraphs = Subgraphs(training_graph(setup).matrix)
        self.keep_degrees = options.keep_degrees
        # So many subgraphs hold the average training node once.
        self.per_epoch = round(self.frequencies.trials / options.coverage)

    def draw(self, targets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        drawn: list[np.ndarray] = []
        is_target = np.zeros(self.setup.graph.num_nodes, bool)
        is_target[targets] = True
        while len(drawn) < self.per_epoch:
            nodes = self.walks.draw(rng)
            if is_target[nodes].any():  # A model that reads labels is scored on only some roots.
                drawn.append(nodes)
        return drawn

    def matrix_among(self, nodes: np.ndarray) -> sparse.csr_array:
        matrix, _ = self.subgraphs.among(nodes)
        return matrix * self.frequencies.factors(nodes, self.keep_degrees)

    def chances(self, nodes: np.ndarray, subgraphs: int) -> np.ndarray:
        return self.frequencies.chances(nodes)
