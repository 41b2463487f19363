"""Rough sizes of a run, from which its threads and memory are planned."""

from gnnrun.config.models import AttentionSettings
from gnnrun.config.schema import Config
from gnnrun.config.training import MiniBatchSettings
from gnnrun.data.graph import Graph, stored_values
from gnnrun.data.splits import NodeSplit
from gnnrun.machine import cores, require_memory
from gnnrun.ops.features import SPARSE_COST
from gnnrun.sampling.blocks import Batch

WORK_PER_THREAD = 1e8  # Multiply-adds in a forward pass. With less, a second thread gains little.
MOST_THREADS = 16
MANY_NODES = 50_000  # With fewer, trees gain little from a second thread.
REACH = 4  # Roughly how many nodes are computed for each one that is scored.
PROCESS_BYTES = 5e8


def threads_for(config: Config, graph: Graph, split: NodeSplit) -> int:
    """Depends on the work and the machine alone, because it can change floating-point sums."""
    if config.trainer.threads != "auto":
        return config.trainer.threads
    if not config.model.reads_features:  # Its seeds are all alike, so none need run beside it.
        return min(cores(), MOST_THREADS)
    if not config.model.trains:
        return 1 if graph.num_nodes < MANY_NODES else min(cores(), MOST_THREADS)
    work = forward_work(config, graph, split)
    return int(max(1, min(work // WORK_PER_THREAD, cores(), MOST_THREADS)))


def forward_work(config: Config, graph: Graph, split: NodeSplit) -> float:
    """The multiply-adds of a network's forward pass."""
    layers, width = _shape(config, graph)
    values = stored_values(graph.features)
    first = values.size * (SPARSE_COST if values.ndim == 1 else 1)
    aggregation = config.model.hops * graph.adjacency.nnz * SPARSE_COST
    work = (first + aggregation + layers * graph.num_nodes * width) * width
    if config.model.hops <= 2:  # Few labels then cut away most of it.
        work *= min(1, REACH * (len(split.train) + len(split.val)) / graph.num_nodes)
    return work


def likely_bytes(config: Config, graph: Graph) -> int:
    """A generous guess at one worker's peak, to limit how many run at once."""
    layers, width = _shape(config, graph)
    activations = 4 * graph.num_nodes * width * (4 + 3 * layers)
    data = 3 * stored_values(graph.features).nbytes + 100 * graph.adjacency.nnz
    # For each edge and head: a score, a weight, a dropout mask and the dropped weight.
    attention = 16 * _heads(config) * config.model.hops * graph.adjacency.nnz
    return int(PROCESS_BYTES + activations + attention + data + _weight_bytes(config, graph))


def require_room_for_weights(config: Config, graph: Graph) -> None:
    require_memory(
        _weight_bytes(config, graph), "This model", "Lower model.hidden or model.layers."
    )


def require_room_for_batch(config: Config, batch: Batch, gpu_bytes: int | None) -> None:
    """Every hidden layer's output is kept for the backward pass, which then needs two more."""
    layers, width = config.model.size
    rows = [batch.x.shape[0], *(block.edges.shape[0] for block in batch.blocks)]
    hidden = [rows[min(index + 1, len(rows) - 1)] for index in range(layers)]
    needed = 4 * width * (sum(hidden) + 2 * max(hidden, default=0))
    if heads := _heads(config):
        # Each edge keeps its weights. Off the CPU, it also keeps the row that it gathered.
        edges = sum(len(block.edges.values) for block in batch.blocks[:layers])
        needed += 4 * edges * (heads if batch.targets.is_cpu else heads + width)
    require_memory(needed, "Full-batch training", memory_remedy(config), gpu_bytes)


def memory_remedy(config: Config) -> str:
    if isinstance(config.sampler, MiniBatchSettings):
        return f"Lower {config.sampler.size_keys}, sampler.eval_edges or model.hidden."
    if not config.model.trains:
        return "Use device=cpu, or a machine with more memory."
    if not config.model.hops:
        return "Lower model.hidden."
    return "Use sampler=neighbor, cluster or saint, or lower model.hidden."


def _heads(config: Config) -> int:
    """The attention heads of a hidden layer, or 0 in a model without attention."""
    return config.model.heads if isinstance(config.model, AttentionSettings) else 0


def _shape(config: Config, graph: Graph) -> tuple[int, int]:
    layers, width = config.model.size
    return layers, width if layers else len(graph.classes)


def _weight_bytes(config: Config, graph: Graph) -> int:
    """Weights, their gradients and Adam's two moments."""
    layers, width = _shape(config, graph)
    return 16 * width * (graph.num_features + max(layers - 1, 0) * width)
