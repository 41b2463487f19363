"""The graph that mini-batches are drawn from, which `sampler.inductive` makes smaller."""

import numpy as np
from scipy import sparse

from gnnrun.config.training import MiniBatchSettings
from gnnrun.models.base import family_of
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training.batches.base import Setup


def training_nodes(setup: Setup) -> np.ndarray:
    """For each node, whether training may read it."""
    is_kept = np.ones(setup.graph.num_nodes, bool)
    if _is_inductive(setup):
        is_kept[setup.split.val] = is_kept[setup.split.test] = False
    return is_kept


def training_adjacency(setup: Setup) -> sparse.csr_array:
    if not _is_inductive(setup):
        return setup.graph.adjacency
    mask = sparse.diags_array(training_nodes(setup).astype(np.float32)).tocsr()
    return mask @ setup.graph.adjacency @ mask


def training_graph(setup: Setup) -> DeviceGraph:
    """The model's propagation matrix over those edges, and the features."""
    if not _is_inductive(setup):
        return setup.placed
    family = family_of(setup.config.model)
    return setup.placed.with_matrix(family.matrix(training_adjacency(setup)))


def _is_inductive(setup: Setup) -> bool:
    assert isinstance(setup.config.sampler, MiniBatchSettings)
    return setup.config.sampler.inductive
