"""GraphSAINT's random walks and normalisation. Zeng et al. 2020, arXiv:1907.04931."""

import numpy as np
from scipy import sparse

from gnnrun.data.adjacency import identity_like, without_self_loops
from gnnrun.sampling.subgraphs import Subgraphs, restoring_factors


class Walks:
    """`roots` walks of `length` steps, each from a random node of `starts`.

    A walk goes against the edges, towards the nodes whose messages its root receives.
    """

    def __init__(
        self, adjacency: sparse.csr_array, starts: np.ndarray, roots: int, length: int
    ) -> None:
        self.adjacency = adjacency
        self.starts = starts
        self.roots = roots
        self.length = length

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The sorted nodes that the walks visit."""
        indptr, neighbours = self.adjacency.indptr, self.adjacency.indices
        here = rng.choice(self.starts, self.roots)
        visited = [here]
        for _ in range(self.length):
            here = here[indptr[here + 1] > indptr[here]]  # A walk ends at a node with no edges.
            here = neighbours[rng.integers(indptr[here], indptr[here + 1])]
            visited.append(here)
        return np.unique(np.concatenate(visited))


class Frequencies:
    """How often each node and each edge is in a subgraph, counted over trial draws.

    The trials go on until they have held the average starting node `coverage` times. The paper
    then trains on those same subgraphs. We draw new ones, so every count starts at 1, which
    stands for the subgraph at hand.
    """

    def __init__(self, walks: Walks, coverage: int) -> None:
        adjacency = without_self_loops(walks.adjacency)  # A drawn node always has its loop.
        self.subgraphs = Subgraphs(adjacency)
        self.degrees = adjacency.sum(axis=1)
        self.of_nodes = np.ones(adjacency.shape[0], np.float32)
        self.of_edges = np.ones(adjacency.nnz, np.float32)
        is_start = np.zeros(adjacency.shape[0], bool)
        is_start[walks.starts] = True

        rng = np.random.default_rng(0)
        self.trials = starts_held = 0
        while starts_held < coverage * len(walks.starts):
            nodes = walks.draw(rng)
            _, edges = self.subgraphs.among(nodes)
            self.of_nodes[nodes] += 1
            self.of_edges[edges] += 1
            starts_held += int(is_start[nodes].sum())
            self.trials += 1

    def chances(self, nodes: np.ndarray) -> np.ndarray:
        """Of being in a subgraph."""
        return self.of_nodes[nodes] / (self.trials + 1)

    def factors(self, nodes: np.ndarray, keep_degrees: bool) -> sparse.csr_array:
        """What to multiply the entries of a propagation matrix among `nodes` by.

        The paper divides an edge by its chance of being drawn when its target is, which makes one
        hop unbiased. But every hop then meets the same few large factors, and a deep model's
        outputs grow exponentially. `keep_degrees` prevents that: it scales each node's factors so
        that its drawn edges weigh as much as all its edges do.
        """
        adjacency, edges = self.subgraphs.among(nodes)
        lengths = np.diff(adjacency.indptr)
        factors = np.repeat(self.of_nodes[nodes], lengths) / self.of_edges[edges]
        if keep_degrees:
            adjacency.data *= factors
            factors *= restoring_factors(adjacency, self.degrees[nodes])
        adjacency.data = factors
        return adjacency + identity_like(adjacency)
