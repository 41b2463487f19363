"""An epoch's training steps: the whole training set at once, or sampled mini-batches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from gnnrun import config
from gnnrun.data.splits import NodeSplit
from gnnrun.models.base import Model
from gnnrun.sampling.blocks import Batch, DeviceGraph
from gnnrun.training.distributed import Team


@dataclass
class Step:
    batch: Batch
    share: float = 1  # Scales the mean loss, so that a team's average is the whole batch's mean.
    number: int = 1
    total: int = 1


class FullBatch:
    def __init__(self, model: Model, graph: DeviceGraph, train: np.ndarray) -> None:
        self.graph, self.train = graph, train
        whole_levels = model.whole_levels if model.cuttable else model.hops + 1
        self.batch = graph.exact_batch(train, model.hops, whole_levels)

    def steps(self, targets: np.ndarray) -> Iterator[Step]:
        """`targets` are sorted training nodes."""
        batch = self.batch
        if len(targets) < len(self.train):
            rows = self.train.searchsorted(targets) if batch.target_rows is None else targets
            index = self.graph.index
            batch = replace(batch, targets=index(targets), target_rows=index(rows))
        yield Step(batch)


class SampledBatches:
    """Each process of a team takes its part of every batch, so the recipe stays the same."""

    def __init__(
        self,
        model: Model,
        graph: DeviceGraph,
        options: config.NeighborSampler,
        team: Team,
        node_weights: np.ndarray,
    ) -> None:
        from gnnrun.sampling.neighbor import NeighborSampler  # Loads Numba.

        self.options, self.team, self.node_weights = options, team, node_weights
        self.sampler = NeighborSampler(graph, options.per_hop(model.hops), model.reads_in_place)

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


def inductive_adjacency(adjacency: sparse.csr_array, split: NodeSplit) -> sparse.csr_array:
    """Without the edges of validation and test nodes."""
    keep = np.ones(adjacency.shape[0], np.float32)
    keep[split.val] = keep[split.test] = 0
    mask = sparse.diags_array(keep).tocsr()
    return mask @ adjacency @ mask
