"""Label propagation, in the form of Huang et al. 2021, arXiv:2010.13993."""

from dataclasses import dataclass
from typing import ClassVar

from gnnrun.config import Depth, Normalisation, Share
from gnnrun.models.base import ModelOptions


@dataclass(frozen=True, kw_only=True)
class Options(ModelOptions):
    trains: ClassVar[bool] = False
    steps: Depth
    alpha: Share
    normalize: Normalisation

    @property
    def hops(self) -> int:
        return self.steps
