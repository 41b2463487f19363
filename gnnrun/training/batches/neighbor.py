"""`sampler=neighbor`: mini-batches of training nodes, each with a sample of its neighbours."""

from collections.abc import Iterator

import numpy as np

from gnnrun.config.training import NeighborSettings
from gnnrun.sampling.neighbor import NeighborSampler
from gnnrun.training.batches.base import Setup, Step, epoch_generator
from gnnrun.training.batches.training_graph import training_graph


class Batches:
    """Each process of a team takes its part of every batch, so the recipe stays the same."""

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.config.sampler, NeighborSettings)
        self.options = setup.config.sampler
        self.team = setup.team
        self.node_weights = setup.node_weights
        fanouts = self.options.per_hop(setup.model.hops)
        self.sampler = NeighborSampler(training_graph(setup), fanouts, setup.model.reads_in_place)

    def steps(self, targets: np.ndarray) -> Iterator[Step]:
        team, size = self.team, self.options.batch_size
        order, *per_rank = epoch_generator().spawn(1 + team.size)
        targets = order.permutation(targets) if self.options.shuffle else targets
        groups = np.split(targets, range(size, len(targets), size))
        parts = [group[team.rank :: team.size] for group in groups]
        # A process with no targets must still take the step, so it takes one at no weight.
        taken = [part if len(part) else group for part, group in zip(parts, groups, strict=True)]
        for index, batch in enumerate(self.sampler.batches(taken, per_rank[team.rank])):
            weight = self.node_weights[parts[index]].sum() / self.node_weights[groups[index]].sum()
            yield Step(batch, team.size * float(weight), index + 1, len(groups))
