"""Cora, CiteSeer and PubMed as Yang et al. 2016 published them."""

import pickle
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse

from gnnrun.config.datasets import PlanetoidDataset
from gnnrun.data.download import fetch_files
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, VAL, Graph, build_adjacency
from gnnrun.errors import GnnrunError
from gnnrun.files import sha256

VALIDATION_NODES = 500


def locate(dataset: PlanetoidDataset, data_dir: Path) -> list[Path]:
    return fetch_files(data_dir / dataset.folder / "raw", dataset.url, _checksums(dataset))


def read(dataset: PlanetoidDataset, files: list[Path], data_dir: Path) -> Graph:
    checksums = _checksums(dataset)
    parts = {}
    for path in files:
        if sha256(path) != checksums[path.name]:  # Opening a pickle runs whatever it holds.
            raise GnnrunError(
                f"{path} does not have the published checksum, so it was not opened. "
                "Delete it, and it will be downloaded again."
            )
        if path.suffix == ".index":
            test = np.loadtxt(path, np.int64)
        else:
            with warnings.catch_warnings(action="ignore"):  # About old NumPy and SciPy names.
                parts[path.suffix[1:]] = pickle.loads(path.read_bytes(), encoding="latin1")

    # The test rows have their own order, and in CiteSeer skip 15 nodes that have no data.
    nodes = int(test.max()) + 1
    position = np.concatenate([np.arange(len(parts["ally"])), test]).astype(np.int32)
    rows = sparse.vstack([parts["allx"], parts["tx"]]).tocoo()
    features = sparse.csr_array((rows.data, (position[rows.row], rows.col)), (nodes, rows.shape[1]))
    labels = np.full(nodes, UNLABELLED)
    labels[position] = np.vstack([parts["ally"], parts["ty"]]).argmax(axis=1)

    train_nodes = len(parts["y"])
    split = np.zeros(nodes, np.int8)
    split[:train_nodes] = TRAIN
    split[train_nodes : train_nodes + VALIDATION_NODES] = VAL
    split[test] = TEST
    edges = np.array([(a, b) for a, cited in parts["graph"].items() for b in cited])
    return Graph(
        features=features,
        adjacency=build_adjacency(edges[:, 0], edges[:, 1], nodes),
        labels=labels,
        classes=dataset.classes or [str(index) for index in range(labels.max() + 1)],
        splits=split[None],
    )


def _checksums(dataset: PlanetoidDataset) -> dict[str, str]:
    prefix = f"ind.{Path(dataset.folder).name.lower()}."
    checksums = {}
    for line in Path(__file__).with_suffix(".sha256").read_text().splitlines():
        checksum, name = line.split()
        if name.startswith(prefix):
            checksums[name] = checksum
    if not checksums:
        raise GnnrunError(
            "dataset.folder must end in Cora, CiteSeer or PubMed for Planetoid's files."
        )
    return checksums
