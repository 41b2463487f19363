"""A node table and an edge table of the user's own."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.config import TableDataset
from gnnrun.data.graph import UNLABELLED, VAL, Graph, Matrix
from gnnrun.errors import GnnrunError


def locate(dataset: TableDataset, data_dir: Path) -> list[Path]:
    return [path for path in (dataset.nodes, dataset.edges, dataset.features) if path is not None]


def read(dataset: TableDataset, files: list[Path], data_dir: Path) -> Graph:
    return read_tables(dataset, None)


def read_tables(dataset: TableDataset, fitted: dict[str, Any] | None) -> Graph:
    """With the `fitted` encoding of an earlier graph, labels are optional and no split is read."""
    import duckdb  # Not needed for a cached graph.

    from gnnrun.data.tables import encoding, structure, targets
    from gnnrun.data.tables.sheet import matching, open_sheet

    with tempfile.TemporaryDirectory() as scratch:
        settings: Any = {"temp_directory": scratch, "autoinstall_known_extensions": False}
        with duckdb.connect(config=settings) as db:
            db.execute("SET enable_progress_bar = false")
            nodes = open_sheet(db, dataset.nodes, "nodes", dataset.encoding, Path(scratch))
            edges = open_sheet(db, dataset.edges, "edges", dataset.encoding, Path(scratch))
            structure.find_node_header(nodes, [dataset.label, *([fitted["id"]] if fitted else [])])
            count = nodes.one("count(*)")[0]

            label, labels, classes = None, np.full(count, UNLABELLED), []
            if fitted is None or matching(dataset.label, nodes.names):
                label = nodes.column(dataset.label, "dataset.label")
            id_column = structure.find_id(nodes, edges, dataset, label)
            if label is not None:
                labels, classes = targets.read_labels(nodes, label, dataset)
            notes = [f"{nodes.names[id_column]}: id of {count:,} nodes"]
            splits, taken = None, {id_column, label}
            if fitted is None and label is not None:
                targets.require_classes(nodes, label, labels, classes)
                unlabelled = (labels == UNLABELLED).sum()
                notes.append(
                    f"{nodes.names[label]}: label, {len(classes):,} classes, {unlabelled:,} nodes to predict"
                )
                splits, columns = targets.read_split(nodes, dataset, taken)
                if columns:
                    names = ", ".join(nodes.names[column] for column in columns)
                    notes.append(f"{names}: {'left out' if splits is None else 'split'}")
                if splits is not None and VAL not in splits:
                    targets.hold_out_validation(splits[0])
                    notes[-1] += (
                        f", with {targets.HELD_OUT:.0%} of the training nodes held out for validation"
                    )
                taken |= {
                    *columns,
                    *(nodes.column(name, "dataset.ignore") for name in dataset.ignore),
                }
                notes += [f"{', '.join(dataset.ignore)}: ignored"] if dataset.ignore else []

            adjacency, weighted, edge_notes = structure.read_edges(
                edges, nodes, id_column, count, dataset
            )
            columns = [column for column in range(nodes.width) if column not in taken]
            blocks, encoders = encoding.encode_columns(
                nodes, columns, dataset.decimal, fitted and fitted["columns"]
            )
            notes += encoding.describe(encoders)
            if dataset.features is not None:
                blocks.append(_read_matrix(dataset.features, count))
                notes.append(
                    f"{dataset.features.name}: {blocks[-1].shape[1]:,} features, as they are"
                )
            return Graph(
                features=encoding.side_by_side(blocks, count),
                adjacency=adjacency,
                labels=labels,
                classes=classes,
                splits=splits,
                ids=nodes.texts(id_column).astype(str),
                weighted=weighted,
                notes=notes + edge_notes,
                encoding=fitted or {"id": nodes.names[id_column], "columns": encoders},
            )


def _read_matrix(path: Path, nodes: int) -> Matrix:
    expected = (
        f"dataset.features must hold one numeric matrix with a row for each of the {nodes:,} nodes, "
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
