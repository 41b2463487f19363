"""`sampler=cluster`: a few parts of a partition at a time. Chiang et al. 2019, arXiv:1905.07953."""

import math

import numpy as np
from scipy import sparse

from gnnrun.config.training import ClusterSettings
from gnnrun.data.adjacency import without_self_loops
from gnnrun.models.base import family_of
from gnnrun.sampling.partition import partition
from gnnrun.sampling.subgraphs import Subgraphs, restoring_factors
from gnnrun.training.batches.base import Setup
from gnnrun.training.batches.subgraphs import SubgraphBatches
from gnnrun.training.batches.training_graph import (
    training_adjacency,
    training_graph,
    training_nodes,
)


class Batches(SubgraphBatches):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        options = setup.config.sampler
        assert isinstance(options, ClusterSettings)
        self.family = family_of(setup.config.model)
        self.nodes = np.flatnonzero(training_nodes(setup))
        self.parts = options.parts_for(setup.graph.num_nodes)
        self.groups = math.ceil(self.parts / options.parts_per_batch)
        adjacency = training_adjacency(setup)
        self.subgraphs = Subgraphs(adjacency)
        self.part_of = partition(adjacency, self.parts, setup.config.cache_dir)
        self.whole_sums = None
        if setup.config.model.sums_neighbours:
            self.whole_sums = without_self_loops(training_graph(setup).matrix).sum(axis=1)

    def draw(self, targets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """The parts are dealt into groups of about equal size."""
        group_of = (rng.permutation(self.parts) % self.groups)[self.part_of]
        own_groups = group_of[self.nodes]
        in_order = self.nodes[np.argsort(own_groups, kind="stable")]
        members = np.split(in_order, np.bincount(own_groups).cumsum())
        return [members[group] for group in np.unique(group_of[targets])]

    def matrix_among(self, nodes: np.ndarray) -> sparse.csr_array:
        """As in the paper, the subgraph is normalised by its own degrees.

        A plain sum would be smaller in training than in evaluation, so it is scaled up for the
        edges that were cut.
        """
        adjacency, _ = self.subgraphs.among(nodes)
        matrix = self.family.matrix(adjacency)
        if self.whole_sums is None:
            return matrix
        edges = without_self_loops(matrix)
        edges.data *= restoring_factors(edges, self.whole_sums[nodes])
        return edges + sparse.diags_array(matrix.diagonal()).tocsr()

    def chances(self, nodes: np.ndarray, subgraphs: int) -> float:
        return 1 / subgraphs
