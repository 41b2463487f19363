"""`sampler=neighbor`: mini-batches of training nodes, each with a sample of its neighbours."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse

from gnnrun.config.training import NeighborSettings
from gnnrun.data.splits import NodeSplit
from gnnrun.models.base import family_of
from gnnrun.sampling.neighbor import NeighborSampler
from gnnrun.training.batches.base import Setup, Step


class Batches:
    """Each process of a team takes its part of every batch, so the recipe stays the same."""

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.config.sampler, NeighborSettings)
        self.options = setup.config.sampler
        self.team = setup.team
        self.node_weights = setup.node_weights
        model, placed = setup.model, setup.placed
        if self.options.inductive:
            adjacency = _inductive_adjacency(setup.graph.adjacency, setup.split)
            placed = placed.with_matrix(family_of(setup.config.model).matrix(adjacency))
        fanouts = self.options.per_hop(model.hops)
        self.sampler = NeighborSampler(placed, fanouts, model.reads_in_place)

    def steps(self, targets: np.ndarray) -> Iterator[Step]:
        team, size = self.team, self.options.batch_size
        order, *per_rank = np.random.default_rng(int(torch.randint(2**62, ()))).spawn(1 + team.size)
        targets = order.permutation(targets) if self.options.shuffle else targets
        groups = np.split(targets, range(size, len(targets), size))
        parts = [group[team.rank :: team.size] for group in groups]
        # A process with no targets must still take the step, so it takes one at no weight.
        taken = [part if len(part) else group for part, group in zip(parts, groups, strict=True)]
        for index, batch in enumerate(self.sampler.batches(taken, per_rank[team.rank])):
            weight = self.node_weights[parts[index]].sum() / self.node_weights[groups[index]].sum()
            yield Step(batch, team.size * float(weight), index + 1, len(groups))


def _inductive_adjacency(adjacency: sparse.csr_array, split: NodeSplit) -> sparse.csr_array:
    """Without the edges of validation and test nodes."""
    keep = np.ones(adjacency.shape[0], np.float32)
    keep[split.val] = keep[split.test] = 0
    mask = sparse.diags_array(keep).tocsr()
    return mask @ adjacency @ mask
