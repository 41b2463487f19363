"""OGB's homogeneous single-label node datasets, from their raw files.

OGB's own dataset classes prompt, check versions online, and cannot reopen their cache.
"""

import gzip
from pathlib import Path

import numpy as np

from gnnrun.config.datasets import OgbDataset
from gnnrun.data.download import fetch_archive
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, VAL, Graph, build_adjacency
from gnnrun.data.masks import splits_from_masks
from gnnrun.errors import GnnrunError

EDGES = "raw/edge.csv.gz"
LABELS = "raw/node-label.csv.gz"
FEATURES = "raw/node-feat.csv.gz"


def locate(dataset: OgbDataset, data_dir: Path) -> list[Path]:
    folder = data_dir / dataset.folder
    names = [EDGES, LABELS, *_split_files(dataset).values()]
    if dataset.class_names:
        names.append(dataset.class_names)
    if dataset.require_features or (folder / FEATURES).exists():
        names.append(FEATURES)
    return fetch_archive(folder, dataset.url, names)


def read(dataset: OgbDataset, files: list[Path], data_dir: Path) -> Graph:
    folder = data_dir / dataset.folder
    edges = _read_csv(folder / EDGES, np.int64)
    labels = _read_csv(folder / LABELS, np.float64)
    if labels.shape[1] != 1:
        raise GnnrunError(f"{dataset.name} has several labels per node. Use a single-label set.")
    labels = np.nan_to_num(labels[:, 0], nan=UNLABELLED).astype(np.int64)
    nodes = len(labels)

    if dataset.class_names:
        names = _read_csv(folder / dataset.class_names, object, header=0)[:, 1]
    else:
        names = np.arange(labels.max() + 1)
    masks = {
        role: np.isin(np.arange(nodes), _read_csv(folder / name, np.int64))
        for role, name in _split_files(dataset).items()
    }
    has_features = folder / FEATURES in files
    return Graph(
        features=_read_csv(folder / FEATURES, np.float32) if has_features else np.empty((nodes, 0)),
        adjacency=build_adjacency(edges[:, 0], edges[:, 1], nodes),
        labels=labels,
        classes=[str(name) for name in names],
        splits=splits_from_masks(masks)[0],
    )


def _split_files(dataset: OgbDataset) -> dict[int, str]:
    names = {TRAIN: "train", VAL: "valid", TEST: "test"}
    return {role: f"split/{dataset.split}/{name}.csv.gz" for role, name in names.items()}


def _read_csv(path: Path, dtype: type, header: int | None = None) -> np.ndarray:
    import pandas

    try:
        return pandas.read_csv(path, header=header, dtype=dtype, skip_blank_lines=False).to_numpy()
    except (gzip.BadGzipFile, EOFError) as error:
        raise ValueError(f"{path.name}: {error}") from error
