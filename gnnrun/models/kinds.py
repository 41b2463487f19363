"""Skeletons for the families that have settings in common."""

from dataclasses import dataclass

from scipy import sparse

from gnnrun.config import Depth, Rate
from gnnrun.errors import GnnrunError
from gnnrun.models.base import Layer
from gnnrun.models.linear import Linear
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.normalization import renormalized


@dataclass(frozen=True, kw_only=True)
class Attending(Skeleton):
    """Weighs each edge by attention, with `hidden` shared out among the heads."""

    heads: Depth
    attention_dropout: Rate

    def __post_init__(self) -> None:
        if self.hidden % self.heads:
            raise GnnrunError(
                f"model.hidden={self.hidden} is shared by {self.heads} heads, so it must be a "
                f"multiple of {self.heads}. Change model.hidden or model.heads."
            )

    @property
    def uses_edge_weights(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Decoupled(Skeleton):
    """Per-node layers, of which the last also propagates `steps` times."""

    steps: Depth

    @property
    def hops(self) -> int:
        return self.steps

    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return renormalized(adjacency)

    def convolution(self, place: Place) -> Layer:
        linear = self.linear(place.inputs, place.outputs)
        return self.propagation(linear) if place.last else linear

    def propagation(self, linear: Linear) -> Layer:
        raise NotImplementedError
