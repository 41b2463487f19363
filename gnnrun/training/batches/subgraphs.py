"""What `sampler=cluster` and `sampler=saint` share: each step trains on one whole subgraph."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gnnrun.ops.sparse import to_device
from gnnrun.sampling.ahead import one_ahead
from gnnrun.sampling.subgraphs import subgraph_batch
from gnnrun.training.batches.base import Setup, Step, epoch_generator


class SubgraphBatches:
    """Dividing a subgraph would cut its edges, so each process of a team takes a whole one."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def draw(self, targets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """The sorted nodes of each of an epoch's subgraphs. Every one holds a target."""
        raise NotImplementedError

    def matrix_among(self, nodes: np.ndarray) -> sparse.csr_array:
        """The model's propagation matrix for a subgraph."""
        raise NotImplementedError

    def chances(self, nodes: np.ndarray, subgraphs: int) -> np.ndarray | float:
        """How likely each node is to be in any one of the epoch's `subgraphs`."""
        raise NotImplementedError

    def steps(self, targets: np.ndarray) -> Iterator[Step]:
        setup, team = self.setup, self.setup.team
        drawn = self.draw(targets, epoch_generator())
        rounds = [drawn[start : start + team.size] for start in range(0, len(drawn), team.size)]
        is_target = np.zeros(setup.graph.num_nodes, bool)
        is_target[targets] = True
        total_weight = setup.node_weights[targets].sum()

        def step(index: int) -> Step:
            subgraphs = rounds[index]
            # A process with no subgraph must still take the step, so it takes one at no weight.
            nodes = subgraphs[team.rank % len(subgraphs)]
            share = team.size / len(subgraphs) if team.rank < len(subgraphs) else 0
            rows = np.flatnonzero(is_target[nodes])
            matrix = self.matrix_among(nodes)
            batch = subgraph_batch(setup.placed, nodes, matrix, rows, setup.model.hops)
            # Dividing by the chances makes the expected loss that of all the targets.
            weights = setup.node_weights[nodes[rows]] / self.chances(nodes[rows], len(drawn))
            share *= float(weights.sum() / total_weight)
            in_mean = to_device((weights / weights.sum()).astype(np.float32), setup.placed.device)
            return Step(batch, share, index + 1, len(rounds), loss_weights=in_mean)

        return one_ahead(step, range(len(rounds)))
