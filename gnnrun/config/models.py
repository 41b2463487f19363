"""The settings of each model family. Its layers are in the module of the same name in `models/`."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from gnnrun.config.ranges import Count, Depth, NonNegative, Normalisation, Positive, Rate, Share
from gnnrun.errors import GnnrunError

DEFAULT_HIDDEN = 64  # For a user's class that needs a width and is given none.


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What planning must know about a model, without building it."""

    name: str
    trains: ClassVar[bool] = True  # Whether it is a network, which the training loop fits.
    reads_features: ClassVar[bool] = True

    @property
    def hops(self) -> int:
        raise NotImplementedError

    @property
    def size(self) -> tuple[int, int]:
        """The number of hidden layers and their width, for estimates of time and memory."""
        return 0, 0

    @property
    def uses_edge_weights(self) -> bool:
        return True

    @property
    def sums_neighbours(self) -> bool:
        """Whether a node's input grows with its degree, as nothing normalises the sum."""
        return False

    @property
    def tests_with_val_labels(self) -> bool:
        return False

    @property
    def needs_labels(self) -> bool:
        """Whether it cannot predict on a graph without any."""
        return not self.trains


@dataclass(frozen=True, kw_only=True)
class SkeletonSettings(ModelSettings):
    layers: Depth
    hidden: Count
    dropout: Rate
    input_dropout: Rate
    activation: Literal["relu", "elu"]
    bias: bool
    norm: Literal["none", "batch", "layer"]
    residual: bool | Literal["linear"]
    head: bool
    init: Literal["torch", "glorot"]
    pre_linear: bool = False
    torch_linears: bool = False

    @property
    def hops(self) -> int:
        return self.layers

    @property
    def size(self) -> tuple[int, int]:
        return self.pre_linear + self.layers - 1 + self.head, self.hidden


@dataclass(frozen=True, kw_only=True)
class MlpSettings(SkeletonSettings):
    @property
    def hops(self) -> int:
        return 0


@dataclass(frozen=True, kw_only=True)
class GcnSettings(SkeletonSettings):
    normalize: Literal["symmetric", "row", "none"]
    self_loops: bool | Literal["after"]
    double_self_loops: bool

    @property
    def sums_neighbours(self) -> bool:
        return self.normalize == "none"


@dataclass(frozen=True, kw_only=True)
class SageSettings(SkeletonSettings):
    aggregation: Literal["mean", "max"]
    self_loops: bool

    @property
    def uses_edge_weights(self) -> bool:
        return self.aggregation == "mean"


@dataclass(frozen=True, kw_only=True)
class GinSettings(SkeletonSettings):
    train_eps: bool

    @property
    def sums_neighbours(self) -> bool:
        return True

    @property
    def uses_edge_weights(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class ChebSettings(SkeletonSettings):
    degree: Depth
    lambda_max: Positive | Literal["exact"]
    keep_self_loops: bool

    @property
    def hops(self) -> int:
        return self.layers * self.degree


@dataclass(frozen=True, kw_only=True)
class AttentionSettings(SkeletonSettings):
    """Each edge is weighed by attention, with `hidden` shared out among the heads."""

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
class NeighbourAttentionSettings(AttentionSettings):
    """What GAT and GATv2 share."""

    output_heads: Depth
    self_loops: bool


@dataclass(frozen=True, kw_only=True)
class GatSettings(NeighbourAttentionSettings):
    original: bool


@dataclass(frozen=True, kw_only=True)
class Gatv2Settings(NeighbourAttentionSettings):
    share_weights: bool


@dataclass(frozen=True, kw_only=True)
class UnimpSettings(AttentionSettings):
    """`original` is the model whose parameter count the authors published for ogbn-arxiv: it adds
    self-loops, normalises its input, and gates only the output layer, with a bias."""

    label_rate: Rate
    test_with_val_labels: bool
    original: bool

    @property
    def tests_with_val_labels(self) -> bool:
        return self.test_with_val_labels


@dataclass(frozen=True, kw_only=True)
class DecoupledSettings(SkeletonSettings):
    """The layers act on each node alone, and the last one also propagates `steps` times."""

    steps: Depth

    @property
    def hops(self) -> int:
        return self.steps


@dataclass(frozen=True, kw_only=True)
class AppnpSettings(DecoupledSettings):
    alpha: Share


@dataclass(frozen=True, kw_only=True)
class GcniiSettings(ModelSettings):
    layers: Depth
    hidden: Count
    dropout: Rate
    input_dropout: Rate
    alpha: Rate
    theta: NonNegative

    @property
    def hops(self) -> int:
        return self.layers

    @property
    def size(self) -> tuple[int, int]:
        return self.layers + 1, self.hidden


@dataclass(frozen=True, kw_only=True)
class LabelPropSettings(ModelSettings):
    trains: ClassVar[bool] = False
    reads_features: ClassVar[bool] = False
    steps: Depth
    alpha: Share
    normalize: Normalisation

    @property
    def hops(self) -> int:
        return self.steps


@dataclass(frozen=True, kw_only=True)
class PygSettings(ModelSettings):
    _target_: str
    layers: Depth
    hidden: Count | None
    dropout: Rate | None
    graph_inputs: bool = False
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def hops(self) -> int:
        return self.arguments.get("num_layers", self.layers)

    @property
    def size(self) -> tuple[int, int]:
        return self.layers - 1, self.hidden or DEFAULT_HIDDEN

    @property
    def uses_edge_weights(self) -> bool:
        return False  # Only its class can say otherwise: see models/module_inputs.py.


@dataclass(frozen=True, kw_only=True)
class TreesSettings(ModelSettings):
    trains: ClassVar[bool] = False
    aggregates: bool
    label_features: bool
    rounds: Count
    patience: Count
    learning_rate: Positive
    leaves: Annotated[int, Meta(ge=2, le=100_000, description="a whole number from 2 to 100,000")]
    min_leaf: Count
    feature_share: Annotated[float, Meta(gt=0, le=1, description="a number above 0, up to 1")]

    @property
    def hops(self) -> int:
        return 3 if self.label_features else 2 * self.aggregates

    @property
    def needs_labels(self) -> bool:
        return self.label_features


@dataclass(frozen=True, kw_only=True)
class EnsembleSettings(ModelSettings):
    """The final model of `gnnrun auto`."""

    trains: ClassVar[bool] = False
    members: list[str]  # Subfolders of its own folder, each of which holds a job of one seed.
    weights: list[float]
    reach: int  # The most hops that a member takes.
    spreads_labels: bool

    @property
    def hops(self) -> int:
        return self.reach

    @property
    def needs_labels(self) -> bool:
        return self.spreads_labels


MODELS: dict[str, type] = {
    "appnp": AppnpSettings,
    "cheb": ChebSettings,
    "ensemble": EnsembleSettings,
    "gat": GatSettings,
    "gatv2": Gatv2Settings,
    "gcn": GcnSettings,
    "gcnii": GcniiSettings,
    "gin": GinSettings,
    "label_prop": LabelPropSettings,
    "mlp": MlpSettings,
    "pyg": PygSettings,
    "sage": SageSettings,
    "sgc": DecoupledSettings,
    "trees": TreesSettings,
    "unimp": UnimpSettings,
}
