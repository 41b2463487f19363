"""All the settings of one job, and which class holds each group's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gnnrun.config.datasets import (
    Dataset,
    DemoDataset,
    GnnBenchmarkDataset,
    HostedDataset,
    LinqsDataset,
    NetworkxDataset,
    NpzDataset,
    OgbDataset,
    PlanetoidDataset,
    PresplitDataset,
    PygDataset,
    TableDataset,
)
from gnnrun.config.metrics import MetricName
from gnnrun.config.models import MODELS, ModelSettings
from gnnrun.config.ranges import Cores, Device, Runs, Whole
from gnnrun.config.splits import (
    AutoSplit,
    PerClassSplit,
    RatioSplit,
    Split,
    StoredSplit,
    TimeSplit,
    TorchSplit,
)
from gnnrun.config.training import (
    ClusterSettings,
    CorrectAndSmooth,
    GatStopping,
    KipfStopping,
    NeighborSettings,
    NoStopping,
    OptimizerSettings,
    Option,
    Patience,
    PlateauSettings,
    ResidualSettings,
    SaintSettings,
    SamplerSettings,
    ShchurStopping,
    TrainerSettings,
)


@dataclass(frozen=True, kw_only=True)
class Session:
    """The settings that belong to no group."""

    seed: Whole
    runs: Runs
    workers: Cores | Literal["auto"]
    device: Device
    data_dir: Path
    cache_dir: Path
    metric: MetricName | Literal["auto"] = "auto"
    calibrate: bool | Literal["auto"] = "auto"

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.runs)


@dataclass(frozen=True, kw_only=True)
class Config(Session):
    dataset: Dataset
    model: ModelSettings
    split: Split
    sampler: SamplerSettings
    optimizer: OptimizerSettings
    scheduler: Option
    stopping: Option
    postprocess: Option
    logger: Option
    trainer: TrainerSettings

    @property
    def spreads_labels(self) -> bool:
        """Whether its predictions come from spreading known labels over the graph."""
        return self.model.needs_labels or self.postprocess.name != "none"


# For each group, the schema that its `name` (a dataset's `reader`) selects.
SCHEMAS: dict[str, dict[str, type]] = {
    "dataset": {
        "demo": DemoDataset,
        "planetoid": PlanetoidDataset,
        "citation_full": HostedDataset,
        "gnn_benchmark": GnnBenchmarkDataset,
        "heterophilous": PresplitDataset,
        "wikics": PresplitDataset,
        "ogb": OgbDataset,
        "linqs": LinqsDataset,
        "npz": NpzDataset,
        "pyg": PygDataset,
        "csv": TableDataset,
        "networkx": NetworkxDataset,
    },
    "model": MODELS,
    "split": {
        "auto": AutoSplit,
        "public": StoredSplit,
        "full": StoredSplit,
        "per_class": PerClassSplit,
        "ratio": RatioSplit,
        "time": TimeSplit,
        "luo2024": TorchSplit,
    },
    "sampler": {
        "full": SamplerSettings,
        "neighbor": NeighborSettings,
        "cluster": ClusterSettings,
        "saint": SaintSettings,
    },
    "optimizer": {"adam": OptimizerSettings, "adamw": OptimizerSettings},
    "scheduler": {"none": Option, "plateau": PlateauSettings},
    "stopping": {
        "patience": Patience,
        "none": NoStopping,
        "kipf2017": KipfStopping,
        "velickovic2018": GatStopping,
        "shchur2018": ShchurStopping,
    },
    "postprocess": {
        "none": Option,
        "correct_smooth": CorrectAndSmooth,
        "residual": ResidualSettings,
    },
    "logger": {"none": Option, "tensorboard": Option},
}
