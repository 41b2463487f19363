"""Putting the parts of two tables together."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.config import TableDataset
from gnnrun.data.graph import Graph, Matrix
from gnnrun.data.tables import targets
from gnnrun.data.tables.edges import read_edges
from gnnrun.data.tables.features import fit_features, reuse_features
from gnnrun.data.tables.nodes import count_nodes, find_header, find_id
from gnnrun.data.tables.opening import open_sheet, scratch_database
from gnnrun.data.tables.sheet import matching
from gnnrun.errors import GnnrunError


def read_tables(dataset: TableDataset, encoding: dict[str, Any] | None) -> Graph:
    """With the `encoding` of an earlier graph, labels are optional and no split is read."""
    with scratch_database() as (db, scratch):
        nodes = open_sheet(db, dataset.nodes, "nodes", dataset.encoding, scratch)
        edges = open_sheet(db, dataset.edges, "edges", dataset.encoding, scratch)
        if not nodes.names:
            find_header(nodes, [dataset.label, encoding["id"]] if encoding else [dataset.label])
        count = count_nodes(nodes, edges)

        has_labels = encoding is None or matching(dataset.label, nodes.names)
        label = nodes.column(dataset.label, "dataset.label") if has_labels else None
        id_column = find_id(nodes, edges, dataset, label)
        labels, classes = targets.read_labels(nodes, label, dataset)
        notes = [f"{nodes.names[id_column]}: id of {count:,} nodes"]
        splits, taken = None, {id_column, label}
        if encoding is None and label is not None:
            notes.append(targets.check_labels(nodes, label, labels, classes, dataset))
            splits, split_columns, split_notes = targets.read_split(nodes, dataset, taken)
            taken |= {*split_columns, *(nodes.column(n, "dataset.ignore") for n in dataset.ignore)}
            notes += split_notes + [f"{name}: ignored" for name in dataset.ignore]

        if encoding and not encoding["weighted"]:
            dataset = replace(dataset, weight="none")
        adjacency, weighted, edge_notes = read_edges(edges, nodes, id_column, count, dataset)
        if encoding and encoding["weighted"] and not weighted:
            raise GnnrunError(
                f"The model was trained with edge weights, and {dataset.edges} has none. Name "
                "their column in dataset.weight."
            )

        if encoding:
            blocks, column_notes = reuse_features(nodes, encoding["columns"], dataset.decimal)
        else:
            columns = [column for column in range(nodes.width) if column not in taken]
            blocks, fitted, column_notes = fit_features(nodes, columns, dataset)
            encoding = {"id": nodes.names[id_column], "weighted": weighted, "columns": fitted}
        notes += column_notes
        if dataset.features is not None:
            blocks.append(_read_matrix(dataset.features, count))
            notes.append(f"{dataset.features.name}: {blocks[-1].shape[1]:,} features, as they are")
        return Graph(
            features=_side_by_side(blocks, count),
            adjacency=adjacency,
            labels=labels,
            classes=classes,
            splits=splits,
            ids=nodes.texts(id_column).astype(str),
            weighted=weighted,
            notes=notes + edge_notes,
            encoding=encoding,
        )


def _side_by_side(blocks: list[Matrix], nodes: int) -> Matrix:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack([np.empty((nodes, 0), np.float32), *blocks], dtype=np.float32)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], "csr", np.float32)


def _read_matrix(path: Path, nodes: int) -> Matrix:
    expected = (
        f"dataset.features must hold a numeric matrix with a row for each of the {nodes:,} nodes, "
        "saved by numpy.save, numpy.savez or scipy.sparse.save_npz."
    )
    try:
        matrix = np.load(path)
        if not isinstance(matrix, np.ndarray):
            with matrix as archive:
                (matrix,) = [sparse.load_npz(path)] if "format" in archive else archive.values()
        if sparse.issparse(matrix):
            matrix = sparse.csr_array(matrix)
            matrix.check_format(full_check=True)
    except (ValueError, EOFError) as error:
        raise GnnrunError(f"{path} cannot be read. {expected}") from error
    if matrix.ndim != 2 or matrix.shape[0] != nodes or matrix.dtype.kind not in "biuf":
        raise GnnrunError(f"{path} holds {matrix.dtype} of shape {matrix.shape}. {expected}")
    return matrix
