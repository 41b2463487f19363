"""What a user's module is given, going by its signatures."""

import inspect
from collections.abc import Callable, Collection, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gnnrun.config.models import ModelSettings, PygSettings
from gnnrun.data.edge_features import edge_keys
from gnnrun.data.graph import Graph
from gnnrun.named_classes import import_target
from gnnrun.ops.features import Features, densify
from gnnrun.ops.sparse import to_device
from gnnrun.sampling.blocks import Batch, Block

OF_FORWARD = ("edge_weight", "edge_attr", "n_id")
OF_CONSTRUCTOR = ("num_nodes", "edge_dim")
TRIAL_NODES = 32
Arguments = tuple[Tensor, Tensor, dict[str, Tensor]]  # x, edge_index, and the others by name.


def inputs_taken(settings: ModelSettings) -> dict[str, bool]:
    """Those of the inputs above that a model's class takes, and whether it must have each."""
    if not isinstance(settings, PygSettings) or not settings.graph_inputs:
        return {}
    target = import_target(settings._target_, "model")
    if not issubclass(target, nn.Module):
        return {}  # Building it says so.
    taken = _parameters(target.forward, OF_FORWARD) | _parameters(target, OF_CONSTRUCTOR)
    # PyG's basic models share one `forward`. Each says what its layers support, and hands them
    # the constructor's other arguments.
    is_pygs = target.__module__.startswith("torch_geometric.")
    if is_pygs and getattr(target, "supports_edge_attr", False):
        taken["edge_dim"] = False
    if "edge_dim" in settings.arguments:  # The user has fixed the width.
        taken.pop("edge_dim", None)
    return {name: must for name, must in taken.items() if getattr(target, f"supports_{name}", True)}


def _parameters(function: Callable[..., object], names: Collection[str]) -> dict[str, bool]:
    parameters = inspect.signature(function).parameters
    return {name: each.default is each.empty for name, each in parameters.items() if name in names}


def reads_weights(taken: Collection[str], graph: Graph) -> bool:
    return "edge_weight" in taken or _has_weights_in_attr(taken, graph)


def _has_weights_in_attr(taken: Collection[str], graph: Graph) -> bool:
    """A module without `edge_weight` gets them as a column of `edge_attr`, if that has room."""
    has_room = graph.edge_features is None or "edge_dim" in taken
    return graph.weighted and "edge_weight" not in taken and "edge_attr" in taken and has_room


class Feed:
    """Turns a batch into the arguments of a module that takes only `x` and `edge_index`."""

    def __init__(self, features: int) -> None:
        self.features = features
        self.sizes: dict[str, int] = {}  # For the constructor.
        self.gives_every_node = False  # Even those outside the batch.
        # Full-batch inputs are the same objects in every epoch, so each is converted once.
        self._x: tuple[Features, Tensor] | None = None
        self._edges: tuple[Block, Tensor, dict[str, Tensor]] | None = None

    def arguments(self, batch: Batch) -> Arguments:
        if self._x is None or (self._x[0] is not batch.x and not self.gives_every_node):
            self._x = batch.x, self._dense_features(batch)
        if self._edges is None or self._edges[0] is not batch.blocks[0]:
            self._edges = batch.blocks[0], *self._edges_of(batch)
        _, edge_index, others = self._edges
        # Copies, in case the module writes to its inputs.
        return self._x[1].clone(), edge_index, {name: each.clone() for name, each in others.items()}

    def trial_arguments(self, count: int = TRIAL_NODES) -> Arguments:
        """A ring of nodes, with inputs of the real widths."""
        nodes = torch.arange(count)
        return torch.ones(count, self.features), torch.stack([nodes, nodes.roll(1)]), {}

    def _dense_features(self, batch: Batch) -> Tensor:
        return densify(batch.x)

    def _edges_of(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        return _merged_edges(batch.blocks), {}


class GraphFeed(Feed):
    """For a module that also takes the inputs in `taken`."""

    def __init__(self, taken: dict[str, bool], graph: Graph) -> None:
        super().__init__(graph.num_features)
        self.taken = taken
        self.graph = graph
        self.tables = _edge_tables(taken, graph)
        # The module is sized for the whole graph, and cannot be told which nodes a batch has.
        self.gives_every_node = "num_nodes" in taken and "n_id" not in taken
        if "num_nodes" in taken:
            self.sizes["num_nodes"] = graph.num_nodes
        if "edge_dim" in taken and "edge_attr" in self.tables:
            self.sizes["edge_dim"] = self.tables["edge_attr"].shape[1]
        elif taken.get("edge_dim"):  # It must have one, and has only the weights to use it on.
            self.sizes["edge_dim"] = 1
        self._placed: tuple[Tensor, dict[str, Tensor]] | None = None

    def trial_arguments(self, count: int = TRIAL_NODES) -> Arguments:
        count = self.graph.num_nodes if self.gives_every_node else count
        x, edge_index, _ = super().trial_arguments(count)
        others = {name: torch.ones(count, *table.shape[1:]) for name, table in self.tables.items()}
        if "n_id" in self.taken:
            others["n_id"] = torch.arange(count) % self.graph.num_nodes
        return x, edge_index, others

    def _dense_features(self, batch: Batch) -> Tensor:
        if not self.gives_every_node or batch.sources is None:
            return densify(batch.x)
        features = self.graph.features
        dense = features if isinstance(features, np.ndarray) else features.toarray()
        return to_device(dense, batch.sources.device)

    def _edges_of(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        in_batch = _merged_edges(batch.blocks)
        nodes = batch.sources
        if nodes is None:
            nodes = torch.arange(self.graph.num_nodes, device=in_batch.device)
        in_graph = nodes[in_batch]
        others = self._look_up(in_graph) if self.tables else {}
        if "n_id" in self.taken:
            others["n_id"] = nodes
        return in_graph if self.gives_every_node else in_batch, others

    def _look_up(self, edge_index: Tensor) -> dict[str, Tensor]:
        """Edges are found by their ends, so their rows are right whichever sampler drew them, and
        carry none of its rescaling."""
        if self._placed is None:
            device = edge_index.device
            tables = {name: to_device(table, device) for name, table in self.tables.items()}
            self._placed = to_device(edge_keys(self.graph.adjacency), device), tables
        keys, tables = self._placed
        places = torch.searchsorted(keys, edge_index[1] * self.graph.num_nodes + edge_index[0])
        return {name: table.index_select(0, places) for name, table in tables.items()}


def _edge_tables(taken: dict[str, bool], graph: Graph) -> dict[str, np.ndarray]:
    """What the graph lacks is left out or, if the module must have it, made of the weights. Those
    are ones in a graph without any."""
    weights = graph.adjacency.sorted_indices().data.astype(np.float32, copy=False)
    tables = {}
    if "edge_weight" in taken and (graph.weighted or taken["edge_weight"]):
        tables["edge_weight"] = weights
    if "edge_attr" in taken:
        columns = [] if graph.edge_features is None else [graph.edge_features]
        is_required = taken["edge_attr"] or taken.get("edge_dim", False)
        if _has_weights_in_attr(taken, graph) or (is_required and not columns):
            columns.append(weights[:, None])
        if columns:
            tables["edge_attr"] = np.hstack(columns)
    return tables


def _merged_edges(blocks: Sequence[Block]) -> Tensor:
    """One `edge_index`, in which each node has the edges of the hop that first reached it."""
    parts, reached = [], 0
    for block in reversed(blocks):
        pattern = block.edges.pattern
        parts.append(torch.stack([pattern.columns, pattern.rows])[:, pattern.rows >= reached])
        reached = pattern.shape[0]
    return torch.cat(parts, dim=1).long()
