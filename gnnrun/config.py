"""The type and range of every setting. Values and their descriptions are in `configs/`.

A model's own settings are declared beside the model, in `models/`.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from gnnrun.errors import GnnrunError

if TYPE_CHECKING:
    from gnnrun.models.base import ModelOptions

MAX_NODES = MAX_EDGES = 2_000_000_000  # Indices are 32-bit.
MAX_CLASSES = 10_000

# Each description completes the sentence "KEY must be ...".
Count = Annotated[int, Meta(ge=1, le=MAX_NODES, description="a whole number from 1 to 2e9")]
Whole = Annotated[int, Meta(ge=0, le=2**32 - 1, description="a whole number from 0 to 2^32-1")]
Depth = Annotated[int, Meta(ge=1, le=10_000, description="a whole number from 1 to 10,000")]
Runs = Annotated[int, Meta(ge=1, le=100_000, description="a whole number from 1 to 100,000")]
Cores = Annotated[int, Meta(ge=1, le=1024, description="a whole number from 1 to 1024")]
Fanout = Annotated[int, Meta(ge=-1, le=MAX_NODES, description="a whole number (-1 for all)")]
Positive = Annotated[float, Meta(gt=0, le=1e38, description="a number above 0")]
NonNegative = Annotated[float, Meta(ge=0, le=1e38, description="a number, 0 or more")]
Rate = Annotated[float, Meta(ge=0, lt=1, description="a number from 0 to below 1")]
Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Device = Annotated[
    str,
    Meta(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="auto, cpu, cuda, cuda:N or mps"),
]
Monitor = Literal["val_loss", "val_acc", "val_f1", "val_auc"]
Normalisation = Literal["symmetric", "row", "column"]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    reader: str
    name: str
    undirected: bool
    drop_self_loops: bool
    normalize: Literal["none", "row", "standardize", "binary"]
    labelled_only: bool
    largest_component: bool
    mmap: bool


@dataclass(frozen=True, kw_only=True)
class DemoDataset(Dataset):
    nodes: Count
    classes: Depth
    features: Count
    degree: NonNegative
    homophily: Share
    dense: bool
    seed: Whole


@dataclass(frozen=True, kw_only=True)
class HostedDataset(Dataset):
    folder: str
    url: str


@dataclass(frozen=True, kw_only=True)
class PlanetoidDataset(HostedDataset):
    classes: list[str] | None


@dataclass(frozen=True, kw_only=True)
class OgbDataset(HostedDataset):
    split: str
    class_names: str | None
    require_features: bool


@dataclass(frozen=True, kw_only=True)
class LinqsDataset(HostedDataset):
    path: Path | None


@dataclass(frozen=True, kw_only=True)
class OwnDataset(Dataset):
    """A graph whose numbers may have any size."""

    scale: bool = True

    @property
    def scales_features(self) -> bool:
        return self.scale and self.normalize == "none"


@dataclass(frozen=True, kw_only=True)
class NpzDataset(OwnDataset):
    path: Path


@dataclass(frozen=True, kw_only=True)
class PygDataset(OwnDataset):
    _target_: str
    scale: bool = False
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TableDataset(OwnDataset):
    nodes: Path
    edges: Path
    label: str
    id: str | None
    source: str | None
    target: str | None
    weight: str | None
    split: str | None
    features: Path | None
    ignore: list[str]
    categorical: list[str]
    unlabelled: list[str] | None
    drop_dangling: bool
    encoding: str
    decimal: Literal["point", "comma"] | None
    separator: str | None = None
    keep: list[str] = field(default_factory=list)
    sets: list[str] = field(default_factory=list)
    vectors: list[str] = field(default_factory=list)
    positions: bool = True


@dataclass(frozen=True, kw_only=True)
class Split:
    name: str


@dataclass(frozen=True, kw_only=True)
class AutoSplit(Split):
    seed: Whole = 0
    fixed: bool = False
    redraw_test: bool = False


@dataclass(frozen=True, kw_only=True)
class StoredSplit(Split):
    index: Whole | None


@dataclass(frozen=True, kw_only=True)
class RandomSplit(Split):
    seed: Whole
    fixed: bool
    cycle: Count | None

    def __post_init__(self) -> None:
        if self.fixed and self.cycle:
            raise GnnrunError("split.fixed=true keeps one split. Add split.cycle=null, or drop it.")


@dataclass(frozen=True, kw_only=True)
class RatioSplit(RandomSplit):
    train: Share
    val: Share
    stratified: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train == 0 or self.train + self.val >= 1 - 1e-9:
            raise GnnrunError(
                f"split.train={self.train} and split.val={self.val} leave no training or no test "
                "nodes. Keep split.train above 0 and their sum below 1."
            )


@dataclass(frozen=True, kw_only=True)
class PerClassSplit(RandomSplit):
    train: Count
    val: Whole
    test: Count | Literal["rest"]
    val_per_class: bool


@dataclass(frozen=True, kw_only=True)
class TorchSplit(Split):
    seed: Whole


@dataclass(frozen=True, kw_only=True)
class Option:
    """A choice that needs no settings beyond its name."""

    name: str


@dataclass(frozen=True, kw_only=True)
class NeighborSampler(Option):
    fanouts: Fanout | list[Fanout]
    batch_size: Count
    shuffle: bool
    inductive: bool
    eval_edges: Count

    def per_hop(self, hops: int) -> list[int]:
        fanouts = self.fanouts if isinstance(self.fanouts, list) else [self.fanouts] * hops
        if len(fanouts) != hops:
            raise GnnrunError(
                f"sampler.fanouts lists {len(fanouts)} hops but the model takes {hops}. Give one "
                "fan-out per hop, or a single number for all, or change the model's depth."
            )
        if 0 in fanouts:
            raise GnnrunError("A fan-out of 0 samples nothing. Use 1 or more, or -1 for all.")
        return fanouts


@dataclass(frozen=True, kw_only=True)
class Optimizer(Option):
    lr: Positive
    weight_decay: NonNegative | Annotated[list[NonNegative], Meta(min_length=1)]
    decay_biases: bool


@dataclass(frozen=True, kw_only=True)
class Plateau(Option):
    monitor: Monitor
    factor: Rate
    patience: Whole
    min_lr: NonNegative


@dataclass(frozen=True, kw_only=True)
class NoStopping(Option):
    monitor: Monitor
    keep: Literal["best", "last"]


@dataclass(frozen=True, kw_only=True)
class Patience(NoStopping):
    patience: Count


@dataclass(frozen=True, kw_only=True)
class KipfStopping(Option):
    window: Count


@dataclass(frozen=True, kw_only=True)
class GatStopping(Option):
    patience: Count
    select: Literal["both", "val_acc", "val_loss"]


@dataclass(frozen=True, kw_only=True)
class ShchurStopping(Option):
    patience: Count


@dataclass(frozen=True, kw_only=True)
class CorrectAndSmooth(Option):
    steps: Depth
    correct_alpha: Share
    correct_normalize: Normalisation
    smooth_alpha: Share
    smooth_normalize: Normalisation


@dataclass(frozen=True, kw_only=True)
class Trainer:
    epochs: Count
    eval_every: Count
    class_weights: bool
    precision: Literal["fp32", "bf16"]
    deterministic: bool
    threads: Cores | Literal["auto"]
    checkpoint_seconds: NonNegative
    save_embeddings: bool


@dataclass(frozen=True, kw_only=True)
class Session:
    """The settings that belong to no group."""

    seed: Whole
    runs: Runs
    workers: Cores | Literal["auto"]
    device: Device
    data_dir: Path
    cache_dir: Path

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.runs)


@dataclass(frozen=True, kw_only=True)
class Config(Session):
    dataset: Dataset
    model: "ModelOptions"
    split: Split
    sampler: Option
    optimizer: Optimizer
    scheduler: Option
    stopping: Option
    postprocess: Option
    logger: Option
    trainer: Trainer

    @property
    def spreads_labels(self) -> bool:
        """Whether its predictions come from spreading known labels over the whole graph."""
        return not self.model.trains or isinstance(self.postprocess, CorrectAndSmooth)

    @property
    def metric(self) -> str:
        """The score that tables show and searches maximise."""
        monitor = self.stopping.monitor if isinstance(self.stopping, NoStopping) else "val_loss"
        return "acc" if monitor == "val_loss" else monitor.removeprefix("val_")


# For each group, the schema that its `name` (a dataset's `reader`) selects.
SCHEMAS: dict[str, dict[str, type]] = {
    "dataset": {
        "demo": DemoDataset,
        "planetoid": PlanetoidDataset,
        "citation_full": HostedDataset,
        "ogb": OgbDataset,
        "linqs": LinqsDataset,
        "npz": NpzDataset,
        "pyg": PygDataset,
        "csv": TableDataset,
    },
    "split": {
        "auto": AutoSplit,
        "public": StoredSplit,
        "full": StoredSplit,
        "per_class": PerClassSplit,
        "ratio": RatioSplit,
        "luo2024": TorchSplit,
    },
    "sampler": {"full": Option, "neighbor": NeighborSampler},
    "optimizer": {"adam": Optimizer, "adamw": Optimizer},
    "scheduler": {"none": Option, "plateau": Plateau},
    "stopping": {
        "patience": Patience,
        "none": NoStopping,
        "kipf2017": KipfStopping,
        "velickovic2018": GatStopping,
        "shchur2018": ShchurStopping,
    },
    "postprocess": {"none": Option, "correct_smooth": CorrectAndSmooth},
    "logger": {"none": Option, "tensorboard": Option},
}
