"""The settings of each `dataset.reader`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gnnrun.config.metrics import MetricName, Task
from gnnrun.config.ranges import Count, Depth, NonNegative, Share, Whole
from gnnrun.config.splits import TimeSplit
from gnnrun.errors import GnnrunError
from gnnrun.named_classes import is_known_text_encoding

# Marks a field that is no setting. It follows from another group, as in `link_dataset`.
LINKED = {"linked": True}
TFIDF = "tfidf"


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
class BenchmarkDataset(HostedDataset):
    """One file at `url`, with a metric of its own and stored splits for `split=luo2024`."""

    metric: MetricName
    sha256: str | None
    for_luo2024: bool = field(default=False, metadata=LINKED)


@dataclass(frozen=True, kw_only=True)
class PresplitDataset(BenchmarkDataset):
    luo2024_splits: Count


@dataclass(frozen=True, kw_only=True)
class GnnBenchmarkDataset(BenchmarkDataset):
    split_url: str
    split_sha256: str | None


@dataclass(frozen=True, kw_only=True)
class LinqsDataset(HostedDataset):
    path: Path | None


@dataclass(frozen=True, kw_only=True)
class OwnDataset(Dataset):
    """A user's own graph, whose features and weights may need scaling."""

    scale: bool = True
    task: Task | Literal["auto"] = "auto"
    positions: bool | Literal["hashed"] = True
    # Only a model that takes them pays for reading them. `reopening.config_of` sets it.
    reads_edge_features: bool = field(default=False, metadata=LINKED)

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
    label: str | list[str]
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
    text: str | Path = TFIDF  # Or a sentence model: its name on the Hub, or its folder.
    time_split: TimeSplit | None = field(default=None, metadata=LINKED)
    label_separator: str | None = None
    text_cache: Path | None = field(default=None, metadata=LINKED)
    # It is left out of comparisons, so that every device uses the same cached graph.
    text_device: str = field(default="cpu", metadata=LINKED, repr=False, compare=False)

    def __post_init__(self) -> None:
        # A folder is stored as an absolute path, so that the run opens from anywhere. A name that
        # needs no --trust-code is never taken for a folder, which could stand in for that model.
        folder = Path(self.text).expanduser()
        is_path = folder.is_absolute() or str(self.text).startswith(".") or folder.is_dir()
        if is_path and not is_known_text_encoding(str(self.text)):
            object.__setattr__(self, "text", folder.absolute())
        if not self.label_names or len(set(self.label_names)) < len(self.label_names):
            raise GnnrunError("dataset.label must name a column, or list different ones.")
        if self.label_separator == "":
            raise GnnrunError('dataset.label_separator is empty. Quote it, as in ";".')

    @property
    def label_names(self) -> list[str]:
        return [self.label] if isinstance(self.label, str) else self.label


NETWORK_SUFFIXES = (".graphml", ".gml", ".gexf")
# The table settings that a graph file settles by itself.
SETTLED_BY_NETWORK = (
    *("nodes", "edges", "id", "source", "target"),
    *("separator", "encoding", "drop_dangling"),
)


@dataclass(frozen=True, kw_only=True)
class NetworkxDataset(TableDataset):
    """A graph file, which stands for both tables."""

    path: Path

    @staticmethod
    def is_network(path: Path) -> bool:
        return path.name.lower().removesuffix(".gz").endswith(NETWORK_SUFFIXES)
