"""Graph isomorphism network. Xu et al. 2019, arXiv:1810.00826."""

from collections.abc import Sequence

from scipy import sparse
from torch import Tensor

from gnnrun.config.models import GinSettings
from gnnrun.data.adjacency import identity_like, unweighted
from gnnrun.models.base import BiasedLayer, Layer
from gnnrun.models.linear import uniform
from gnnrun.models.products import transform_targets
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.activation import ACTIVATIONS
from gnnrun.ops.features import Features, propagate
from gnnrun.sampling.blocks import Block


class Options(GinSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        """A + I without weights, so that one product sums a node and its neighbours."""
        return unweighted(adjacency) + identity_like(adjacency)

    def convolution(self, place: Place) -> Layer:
        return GinConvolution(self, place)


class GinConvolution(BiasedLayer):
    """PyG's GINConv, around a perceptron with one hidden layer of width `hidden`."""

    aggregates_first = True

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__()
        self.activation = options.activation
        self.inner = options.linear(place.inputs, options.hidden)
        self.outer = options.linear(options.hidden, place.outputs)
        self.eps = uniform(0, 1) if options.train_eps else None

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        # The sum commutes with the inner weight, so it is taken on whichever side is narrower.
        summed = propagate(blocks[0].edges, x, self.inner.weight)
        if self.eps is not None:
            summed = summed + self.eps * transform_targets(x, blocks, self.inner.weight)
        hidden = ACTIVATIONS[self.activation](summed, 0, None, self.inner.bias)
        return self.outer.before_bias(hidden, ())
