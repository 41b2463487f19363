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

FEATURES = "raw/node-feat.csv.gz"


def locate(dataset: OgbDataset, data_dir: Path) -> list[Path]:
    folder = data_dir / dataset.folder
    names = ["raw/edge.csv.gz", "raw/node-label.csv.gz"]
    names += [f"split/{dataset.split}/{name}.csv.gz" for name in ("train", "valid", "test")]
    names += [dataset.class_names] if dataset.class_names else []
    if dataset.require_features or (folder / FEATURES).exists():
        names.append(FEATURES)
    return fetch_archive(folder, dataset.url, names)


def read(dataset: OgbDataset, files: list[Path], data_dir: Path) -> Graph:
    edges, labels = _table(files[0], np.int64), _table(files[1], np.float64)
    if labels.shape[1] != 1:
        raise GnnrunError(f"{dataset.name} has several labels per node. Use a single-label set.")
    labels = np.nan_to_num(labels[:, 0], nan=UNLABELLED).astype(np.int64)
    nodes, features = np.arange(len(labels)), data_dir / dataset.folder / FEATURES
    names = _table(files[5], object, 0)[:, 1] if dataset.class_names else range(labels.max() + 1)
    masks = [np.isin(nodes, _table(path, np.int64)) for path in files[2:5]]
    return Graph(
        features=_table(features, np.float32) if features in files else np.empty((len(nodes), 0)),
        adjacency=build_adjacency(edges[:, 0], edges[:, 1], len(labels)),
        labels=labels,
        classes=[str(name) for name in names],
        splits=splits_from_masks(dict(zip((TRAIN, VAL, TEST), masks, strict=True)))[0],
    )


def _table(path: Path, dtype: type, header: int | None = None) -> np.ndarray:
    import pandas

    try:
        return pandas.read_csv(path, header=header, dtype=dtype, skip_blank_lines=False).to_numpy()
    except (gzip.BadGzipFile, EOFError) as error:
        raise ValueError(f"{path.name}: {error}") from error
