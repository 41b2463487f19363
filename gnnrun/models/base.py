"""What the trainer asks of a model."""

import importlib
from collections.abc import Sequence
from typing import Any, Self

from scipy import sparse
from torch import Tensor, nn

from gnnrun.config.models import ModelSettings
from gnnrun.data.graph import Graph
from gnnrun.models.products import transform_targets
from gnnrun.ops.features import Features, plus_bias
from gnnrun.sampling.blocks import Batch, Block


class Layer(nn.Module):
    """Takes one row for each source of its first block; returns one for each target of its last."""

    hops = 1
    aggregates_first = False  # Whether it can leave sources that no edge names untouched.

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        raise NotImplementedError

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        """The output as rows and a bias, which the pass that follows can add at no cost."""
        return self(x, blocks), None

    def with_residual(
        self, x: Features, blocks: Sequence[Block], weight: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """`before_bias`, plus the targets' own rows times `weight`.

        A layer that overrides this can make one product of its own weight and that one.
        """
        rows, bias = self.before_bias(x, blocks)
        return transform_targets(x, blocks, weight, rows), bias

    def in_training(self, dropout_rate: float) -> float:
        return dropout_rate if self.training else 0


class BiasedLayer(Layer):
    """A layer that ends by adding a bias, and so provides `before_bias` in place of `forward`."""

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        return plus_bias(*self.before_bias(x, blocks))

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        raise NotImplementedError


class Model(nn.Module):
    """Layers in sequence, the last of which gives logits."""

    label_rate: float | None = None  # For a model that reads labels, the share shown in training.
    cuttable = True  # False for a model that must see the whole graph, unless it is sampled.

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.stack = list(layers)
        self.layers = nn.ModuleList(layers)

    def train(self, mode: bool = True) -> Self:
        """Only sets the flags. Torch's walk through `__setattr__` is 5% of a small epoch."""
        waiting: list[Any] = [self]
        while waiting:
            state = vars(waiting.pop())
            state["training"] = mode
            waiting.extend(state["_modules"].values())
        return self

    @property
    def hops(self) -> int:
        return sum(layer.hops for layer in self.stack)

    @property
    def whole_levels(self) -> int:
        """How many node sets, from the input on, full-batch training must leave uncut.

        Batch norm takes its statistics over every node, except in a model that reads no edges.
        """
        levels = hops = 0
        for layer in self.stack:
            hops += layer.hops
            if any(isinstance(module, nn.BatchNorm1d) for module in layer.modules()):
                levels = hops + 1
        return levels if hops else 0

    @property
    def is_replayable(self) -> bool:
        """Whether every pass over a batch runs the same operators on the same tensors."""
        return self.label_rate is None

    @property
    def reads_in_place(self) -> bool:
        return self.label_rate is None and self.stack[0].aggregates_first

    def encode(self, x: Features, labels: Tensor | None) -> Features:
        """The first layer's input. `labels` is -1 where a label is hidden."""
        return x

    def with_extra_loss(self, loss: Tensor) -> Tensor:
        """The loss to minimise, given the task's loss on the outputs of the last forward pass."""
        return loss

    def forward(
        self, batch: Batch, labels: Tensor | None = None, depth: int | None = None
    ) -> Tensor:
        """The targets' outputs after `depth` layers, or all. `labels` covers every node."""
        if labels is not None and batch.sources is not None:
            labels = labels.index_select(0, batch.sources)
        x = self.encode(batch.x, labels)
        blocks = batch.blocks
        for layer in self.stack[:depth]:
            x = layer(x, blocks[: layer.hops])
            blocks = blocks[layer.hops :]
        assert isinstance(x, Tensor)
        return x if batch.target_rows is None else x.index_select(0, batch.target_rows)


class Family:
    """How to build a model from its settings. Each family's module calls its subclass `Options`."""

    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        """The propagation matrix, from which every block is cut or sampled."""
        return adjacency

    def build(self, features: int, classes: int) -> Model:
        raise NotImplementedError

    def build_for(self, graph: Graph) -> Model:
        """A family overrides this if it needs more of the graph than those two sizes."""
        return self.build(graph.num_features, len(graph.classes))


def family_of(settings: ModelSettings) -> Family:
    module = importlib.import_module(f"gnnrun.models.{settings.name}")
    return module.Options(**vars(settings))
