"""Multi-layer perceptron: the baseline that ignores the edges."""

from dataclasses import dataclass

from gnnrun.models.base import Layer
from gnnrun.models.skeleton import Place, Skeleton


@dataclass(frozen=True, kw_only=True)
class Options(Skeleton):
    @property
    def hops(self) -> int:
        return 0

    def convolution(self, place: Place) -> Layer:
        return self.linear(place.inputs, place.outputs)
