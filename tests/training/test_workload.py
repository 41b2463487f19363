"""Work that cannot fit in memory is refused, with a remedy."""

import sys

import pytest
from helpers import CPU, configure, load

from gnnrun.errors import GnnrunError
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import workload


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("dataset.nodes=2000000000", "Lower dataset.nodes"),
        ("dataset.nodes=3000000000", "from 1 to 2e9"),
        ("model.hidden=2000000000", "Lower model.hidden"),
    ],
)
def test_work_that_cannot_fit_is_refused(words, remedy, command):
    assert remedy in command(words, status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_under_a_memory_cap(command):
    import resource

    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))}
    words = (
        "dataset.nodes=100000",
        "dataset.features=8",
        "model.hidden=16384",
        "device=cpu",
        "trainer.threads=1",
    )
    assert "Use sampler=neighbor" in command(*words, status=1, **cap)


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
