"""The Amazon and Coauthor graphs of Shchur et al. 2018, as PyG reads them."""

from dataclasses import replace
from pathlib import Path

from numpy.lib.npyio import NpzFile

from gnnrun.config.datasets import GnnBenchmarkDataset
from gnnrun.data.download import fetch_file
from gnnrun.data.graph import TEST, TRAIN, VAL, Graph
from gnnrun.data.masks import as_mask, splits_from_masks
from gnnrun.data.readers import citation_full

SPLIT_KEYS = {TRAIN: "train", VAL: "valid", TEST: "test"}


def locate(dataset: GnnBenchmarkDataset, data_dir: Path) -> list[Path]:
    folder = data_dir / dataset.folder / "raw"
    files = [fetch_file(folder, dataset.url, dataset.sha256)]
    if dataset.for_luo2024:
        files.append(fetch_file(folder, dataset.split_url, dataset.split_sha256))
    return files


def read(dataset: GnnBenchmarkDataset, files: list[Path], data_dir: Path) -> Graph:
    graph = citation_full.read(dataset, files, data_dir)
    if not dataset.for_luo2024:
        return graph
    masks = {}
    with files[1].open("rb") as file, NpzFile(file) as archive:
        for role, key in SPLIT_KEYS.items():
            if key not in archive:
                raise ValueError(f"{files[1].name} has no array {key}")
            masks[role] = as_mask(archive[key], f"{key} in {files[1]}", graph.num_nodes)
    return replace(graph, splits=splits_from_masks(masks)[0], splits_name="luo2024")
