"""Multi-layer perceptron: the baseline that ignores the edges."""

from gnnrun.config.models import MlpSettings
from gnnrun.models.base import Layer
from gnnrun.models.skeleton import Place, Skeleton


class Options(MlpSettings, Skeleton):
    def convolution(self, place: Place) -> Layer:
        return self.linear(place.inputs, place.outputs)
