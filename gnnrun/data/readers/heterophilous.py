"""The heterophilous graphs of Platonov et al. 2023, with their stored splits."""

from dataclasses import replace
from pathlib import Path

from gnnrun.config.datasets import PresplitDataset
from gnnrun.data.download import fetch_file
from gnnrun.data.graph import Graph
from gnnrun.data.readers import npz
from gnnrun.errors import GnnrunError
from gnnrun.files import sha256


def locate(dataset: PresplitDataset, data_dir: Path) -> list[Path]:
    return [fetch_file(data_dir / dataset.folder / "raw", dataset.url, dataset.sha256)]


def read(dataset: PresplitDataset, files: list[Path], data_dir: Path) -> Graph:
    (path,) = files
    if dataset.sha256 not in (None, sha256(path)):  # It may have been put there by hand.
        raise GnnrunError(
            f"{path} does not have the checksum of the published {dataset.name}. Delete it, and it "
            "will be downloaded again. To train on a file of your own, use dataset=npz."
        )
    return with_wanted_splits(npz.read(dataset, files, data_dir), dataset)


def with_wanted_splits(graph: Graph, dataset: PresplitDataset) -> Graph:
    """All the stored splits or, under `split=luo2024`, those that the paper uses."""
    if graph.splits is None:
        raise ValueError("it has no stored splits")
    if not dataset.for_luo2024:
        return graph
    return replace(graph, splits=graph.splits[: dataset.luo2024_splits], splits_name="luo2024")
