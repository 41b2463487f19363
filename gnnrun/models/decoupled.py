"""The skeleton of SGC and APPNP, which transform each node alone and then propagate."""

from scipy import sparse

from gnnrun.config.models import DecoupledSettings
from gnnrun.data.adjacency import renormalized
from gnnrun.models.base import Layer
from gnnrun.models.linear import Linear
from gnnrun.models.skeleton import Place, Skeleton


class Decoupled(DecoupledSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return renormalized(adjacency)

    def convolution(self, place: Place) -> Layer:
        linear = self.linear(place.inputs, place.outputs)
        return self.propagation(linear) if place.last else linear

    def propagation(self, linear: Linear) -> Layer:
        raise NotImplementedError
