"""The memory that is planned for attention."""

import pytest
from helpers import CPU, configure, load

from gnnrun.errors import GnnrunError
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import workload

MANY_EDGES = ("dataset.nodes=200", "dataset.degree=40")


def test_a_worker_with_more_heads_is_expected_to_need_more():
    graph = load(*MANY_EDGES)
    one, eight = (
        workload.likely_bytes(configure("model=gat", f"model.heads={heads}"), graph)
        for heads in (1, 8)
    )
    assert eight - one >= 7 * 4 * graph.adjacency.nnz


def test_only_attention_off_the_cpu_needs_room_for_a_row_per_edge(simulated):
    graph = load(*MANY_EDGES)
    row_per_edge = 4 * 64 * graph.adjacency.nnz

    def require_room(model, device):
        placed = DeviceGraph(graph.adjacency, graph.features, device, True)
        batch = placed.exact_batch(placed.all_nodes, hops=2)
        workload.require_room_for_batch(configure(model, "model.hidden=64"), batch, row_per_edge)

    require_room("model=gat", CPU)
    require_room("model=gcn", simulated.device)
    with pytest.raises(GnnrunError, match="sampler=neighbor"):
        require_room("model=gat", simulated.device)
