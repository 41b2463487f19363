"""Exact outputs of a model, in one batch or layer by layer in bounded memory."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import UNLABELLED
from gnnrun.models.base import Layer, Model
from gnnrun.ops.features import Features
from gnnrun.sampling.blocks import Batch, DeviceGraph, stream_rows

FOLDS = 3  # Hiding a third of the labels at a time shows about as many as training does.


class Inference:
    """`edge_budget` bounds the edges that one chunk of a layer takes; None is no bound."""

    def __init__(
        self, model: Model, graph: DeviceGraph, labels: np.ndarray, edge_budget: int | None
    ) -> None:
        self.model = model
        self.graph = graph
        self.labels = labels
        small = edge_budget is None or graph.matrix.nnz + graph.num_nodes <= edge_budget
        self.edge_budget = None if small or not model.cuttable else edge_budget
        self._kept: tuple[np.ndarray, int, Batch] | None = None

    def visible_labels(self, shown: np.ndarray) -> Tensor | None:
        """For a model that reads labels: one per node, hidden except at `shown`."""
        if self.model.label_rate is None:
            return None
        labels = np.full(self.graph.num_nodes, UNLABELLED)
        labels[shown] = self.labels[shown]
        return self.graph.index(labels)

    def logits(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """For sorted `nodes`, given the labels of `shown`. No node is scored on its own label."""
        return self._without_own_labels(nodes, shown, len(self.model.stack))

    def embeddings(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """What the last layer reads or, in a model of one layer, the logits."""
        return self._without_own_labels(nodes, shown, max(1, len(self.model.stack) - 1))

    def _without_own_labels(self, nodes: np.ndarray, shown: np.ndarray, depth: int) -> Tensor:
        out = self._outputs(nodes, shown, depth)
        if self.model.label_rate is not None:
            rows = np.flatnonzero(np.isin(nodes, shown, kind="table"))
            for fold in (rows[start::FOLDS] for start in range(min(FOLDS, len(rows)))):
                others = np.setdiff1d(shown, nodes[fold])
                out[self.graph.index(fold)] = self._outputs(nodes[fold], others, depth)
        return out

    @torch.no_grad()
    def _outputs(self, nodes: np.ndarray, shown: np.ndarray, depth: int) -> Tensor:
        model = self.model.eval()
        labels = self.visible_labels(shown)
        if self.edge_budget is not None:
            return self._layer_by_layer(model.stack[:depth], nodes, labels)
        if self._kept is None or self._kept[0] is not nodes or self._kept[1] != depth:
            hops = sum(layer.hops for layer in model.stack[:depth])
            batch = self.graph.exact_batch(nodes, hops, 0 if model.cuttable else hops + 1)
            self._kept = nodes, depth, batch
        return model(self._kept[2], labels, depth)

    def _layer_by_layer(
        self, layers: list[Layer], nodes: np.ndarray, labels: Tensor | None
    ) -> Tensor:
        """Each layer's outputs wait on the host, for just the nodes that the next one reads."""
        graph = self.graph
        needed = [nodes]
        for layer in reversed(layers[1:]):
            needed.insert(0, needed[0])
            for _ in range(layer.hops):
                needed[0] = graph.sources_of(needed[0])

        table = None
        position = np.zeros(graph.num_nodes, np.int64)
        for layer, targets in zip(layers, needed, strict=True):
            outputs = None
            done = 0
            for chunk in self._chunks(targets, layer.hops):
                sources, blocks = graph.cut(chunk, layer.hops)
                if table is None:
                    own = None if labels is None else labels[graph.index(sources)]
                    x: Features = self.model.encode(graph.gather(sources), own)
                else:  # A source that is not in the table is one that no target depends on.
                    x = stream_rows(table, position[sources], graph.device)
                out = layer(x, blocks)
                outputs = torch.empty(len(targets), out.shape[1]) if outputs is None else outputs
                outputs[done : done + len(chunk)] = out
                done += len(chunk)
                del x, out, blocks  # Or they would be held while the next chunk is made.
            table = outputs
            position[:] = 0
            position[targets] = np.arange(len(targets))
        assert table is not None
        return table.to(graph.device)

    def _chunks(self, targets: np.ndarray, hops: int) -> list[np.ndarray]:
        if hops > 1:  # Every chunk would reach most of the graph, and repeat the others' work.
            return [targets]
        assert self.edge_budget is not None
        load = np.cumsum(1 + hops * np.diff(self.graph.matrix.indptr)[targets], dtype=np.int64)
        return np.split(targets, np.flatnonzero(np.diff(load // self.edge_budget)) + 1)
