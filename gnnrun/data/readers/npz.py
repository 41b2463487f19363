"""NumPy archives in the graph2gauss or heterophilous-benchmark layout. Never opens a pickle."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile
from scipy import sparse

from gnnrun.config.datasets import Dataset, NpzDataset, OwnDataset
from gnnrun.data import scaling
from gnnrun.data.edge_features import merged_rows
from gnnrun.data.graph import Codebook, Graph, build_adjacency
from gnnrun.data.labels import from_array
from gnnrun.data.masks import as_mask, mask_role, splits_from_masks
from gnnrun.errors import GnnrunError

Arrays = Mapping[str, np.ndarray]


def locate(dataset: NpzDataset, data_dir: Path) -> list[Path]:
    return [dataset.path]


def read(dataset: Dataset, files: list[Path], data_dir: Path) -> Graph:
    return reread(dataset, files, data_dir, None)


def reread(dataset: Dataset, files: list[Path], data_dir: Path, codebook: Codebook | None) -> Graph:
    with files[0].open("rb") as file, NpzFile(file) as archive:
        try:
            return from_arrays(archive, dataset, codebook)
        except KeyError as error:
            raise GnnrunError(
                f"{files[0]}: {error.args[0]}; it holds {', '.join(archive)}. Save edges, "
                "node_labels and node_features, or graph2gauss's adj_*, attr_* and labels."
            ) from error


def from_arrays(archive: Arrays, dataset: Dataset, codebook: Codebook | None) -> Graph:
    is_edge_list = "edges" in archive
    own = dataset if isinstance(dataset, OwnDataset) else None
    task = own.task if own else "classification"
    y = archive["node_labels" if is_edge_list else "labels"]
    labels = from_array(y, codebook["task"] if codebook else task)
    sources, targets, weights = _edge_list(archive) if is_edge_list else _graph2gauss(archive)
    features = _features(archive, "node_features" if is_edge_list else "attr_matrix", len(y))
    if codebook is None:
        codebook = {
            "task": labels.task,
            "masks": _mask_names(archive),
            "weight_unit": scaling.weight_unit(weights) if own and own.scale else 1,
            "matrix": scaling.fit_matrix(features) if own and own.scales_features else [],
        }
    names = [name for name in codebook["masks"] if name in archive]
    masks = {mask_role(n) or 0: as_mask(archive[n], n, len(y)) for n in names}
    splits, notes = splits_from_masks(masks) if masks else (None, [])
    if codebook["matrix"]:
        notes.append(scaling.matrix_treatment(codebook["matrix"], features.shape[1]))
    if weights is not None:
        weights = weights / codebook["weight_unit"]
    adjacency = build_adjacency(sources, targets, len(y), weights)
    is_wanted = is_edge_list and own is not None and own.reads_edge_features
    rows = _edge_features(archive, len(sources)) if is_wanted else None
    return Graph(
        features=scaling.scaled_matrix(codebook["matrix"], features),
        adjacency=adjacency,
        edge_features=merged_rows(sources, targets, rows, adjacency),
        **vars(labels),
        splits=splits,
        weighted=weights is not None,
        notes=notes,
        codebook=codebook if own else {},
    )


def _mask_names(archive: Arrays) -> list[str]:
    """One for each role. Masks come before indices, which often repeat them."""
    by_role: dict[int, str] = {}
    for name in sorted(archive, key=lambda name: (not name.endswith("masks"), "mask" not in name)):
        if (role := mask_role(name)) is not None:
            by_role.setdefault(role, name)
    return [by_role[role] for role in sorted(by_role)]


def _edge_list(archive: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    edges = archive["edges"]
    if edges.ndim != 2 or edges.shape[1] != 2 or (edges.size and edges.dtype.kind not in "iu"):
        raise ValueError(f"edges must be integers of shape [edges, 2], not {edges.shape}")
    return edges[:, 0], edges[:, 1], archive.get("edge_weights")


def _edge_features(archive: Arrays, edges: int) -> np.ndarray | None:
    rows = archive.get("edge_features")
    if rows is None:
        return None
    if (
        rows.ndim not in (1, 2)
        or len(rows) != edges
        or not np.isfinite(rows.astype(np.float32)).all()
    ):
        raise GnnrunError(
            f"The edge features (edge_attr) have shape {list(rows.shape)}. Give one row of finite "
            f"numbers for each of the {edges:,} edges."
        )
    return rows[:, None] if rows.ndim == 1 else rows


def _graph2gauss(archive: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    edges = _csr(archive, "adj").tocoo()
    is_plain = (edges.data == 1).all() and edges.nnz == edges.tocsr().nnz
    return edges.row, edges.col, None if is_plain else edges.data


def _features(archive: Arrays, dense_name: str, nodes: int) -> np.ndarray | sparse.csr_array:
    if "attr_data" in archive:
        return _csr(archive, "attr")
    features = archive.get(dense_name, np.empty((nodes, 0)))
    if features.ndim != 2:
        raise ValueError(f"{dense_name} must have shape [nodes, features], not {features.shape}")
    return features


def _csr(archive: Arrays, prefix: str) -> sparse.csr_array:
    parts = tuple(archive[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=tuple(archive[f"{prefix}_shape"]))
    matrix.check_format(full_check=True)  # The kernels trust their indices.
    return matrix
