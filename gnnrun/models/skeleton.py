"""Depth, width, dropout, norms, residuals and a head, around a family's convolution."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from gnnrun.config.models import SkeletonSettings
from gnnrun.models.base import Family, Layer, Model
from gnnrun.models.linear import Linear
from gnnrun.models.products import narrow
from gnnrun.ops.activation import ACTIVATIONS, Norm
from gnnrun.ops.dropout import drop_features
from gnnrun.ops.features import Features, densify, plus_bias
from gnnrun.sampling.blocks import Block


@dataclass(frozen=True)
class Place:
    """Where in the network a convolution stands."""

    inputs: int
    outputs: int
    first: bool  # It reads the features themselves.
    last: bool  # The last convolution, whether or not a head follows it.
    gives_logits: bool


class Skeleton(SkeletonSettings, Family):
    """A family subclasses this and its own settings, and provides `convolution`."""

    def convolution(self, place: Place) -> Layer:
        raise NotImplementedError

    def linear(self, inputs: int, outputs: int, bias: bool = True) -> Linear:
        return Linear(inputs, outputs, bias and self.bias, self.init)

    def build(self, features: int, classes: int) -> Model:
        return Model(self.stack(features, classes))

    def stack(self, features: int, classes: int) -> list["Stage"]:
        stages = []
        opening_dropout = self.input_dropout  # On the input of the first convolution.
        if self.pre_linear:
            stages.append(Stage(self._outer_linear(features, self.hidden), self.input_dropout))
            opening_dropout = self.dropout
        for index in range(self.layers):
            first = not stages
            last = index == self.layers - 1
            gives_logits = last and not self.head
            inputs = features if first else self.hidden
            outputs = classes if gives_logits else self.hidden
            place = Place(inputs, outputs, first, last, gives_logits)
            stage = Stage(self.convolution(place), opening_dropout if index == 0 else 0)
            if not gives_logits:
                self._make_hidden(stage, inputs)
            stages.append(stage)
        if self.head:
            stages.append(Stage(self._outer_linear(self.hidden, classes)))
        return stages

    def _outer_linear(self, inputs: int, outputs: int) -> Linear:
        """A layer before or after the convolutions."""
        return Linear(inputs, outputs) if self.torch_linears else self.linear(inputs, outputs)

    def _make_hidden(self, stage: "Stage", inputs: int) -> None:
        stage.activation = self.activation
        stage.dropout = self.dropout
        stage.residual = bool(self.residual)
        if self.residual == "linear" or (self.residual and inputs != self.hidden):
            stage.skip = Linear(inputs, self.hidden, self.bias or self.torch_linears)
        if self.norm != "none":
            stage.norm = (nn.BatchNorm1d if self.norm == "batch" else nn.LayerNorm)(self.hidden)


class Stage(Layer):
    """Input dropout, a convolution, and in a hidden layer: residual, norm, activation, dropout."""

    def __init__(
        self,
        conv: Layer,
        input_dropout: float = 0,
        activation: str | None = None,
        dropout: float = 0,
    ) -> None:
        super().__init__()
        self.conv = conv
        self.hops = conv.hops
        self.input_dropout = input_dropout
        self.activation = activation
        self.dropout = dropout
        self.aggregates_first = conv.aggregates_first and input_dropout == 0
        self.residual = False
        self.skip: Linear | None = None
        self.norm: Norm | None = None

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        x = drop_features(x, self.in_training(self.input_dropout))
        if self.activation is None:
            return self.conv(x, blocks)
        rows, bias = self._convolve_with_residual(x, blocks)
        return ACTIVATIONS[self.activation](rows, self.in_training(self.dropout), self.norm, bias)

    def _convolve_with_residual(
        self, x: Features, blocks: Sequence[Block]
    ) -> tuple[Tensor, Tensor | None]:
        if self.skip is not None:
            rows, bias = self.conv.with_residual(x, blocks, self.skip.weight)
            return rows, self.skip.bias if bias is None else plus_bias(bias, self.skip.bias)
        rows, bias = self.conv.before_bias(x, blocks)
        if self.residual:
            rows = rows + narrow(densify(x), blocks)
        return rows, bias
