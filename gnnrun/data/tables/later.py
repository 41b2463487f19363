"""Files that a trained model has not seen: a whole new graph, or nodes that join the old one."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas
from scipy import sparse

from gnnrun.config.datasets import TableDataset
from gnnrun.data import scaling
from gnnrun.data.edge_features import carried_over, merged_rows
from gnnrun.data.graph import Codebook, Graph, build_adjacency
from gnnrun.data.tables.assembly import (
    Tables,
    apply_codebook,
    open_tables,
    stored_classes,
    stored_edges,
)
from gnnrun.data.tables.edges import WEIGHTS, EdgeList
from gnnrun.data.tables.sheet import Sheet, whole_sql
from gnnrun.errors import GnnrunError

NO_EDGES = EdgeList(np.empty(0, np.int32), np.empty(0, np.int32), None, [])


@dataclass(frozen=True)
class Additions:
    nodes: Path | None
    edges: Path | None
    features: Path | None


def read_replacement(
    dataset: TableDataset, codebook: Codebook, old_ids: np.ndarray | None
) -> tuple[Graph, np.ndarray]:
    """The graph, and each node's label where it is of a class that the model does not know."""
    with open_tables(dataset, codebook["id"], checked=False) as tables:
        labels, other_classes = stored_classes(tables, dataset, codebook)
        edges = stored_edges(tables, dataset, codebook, as_list=False)
        if dataset.scale:  # Its weights may be in another unit.
            codebook = codebook | {"weight_unit": scaling.weight_unit(edges.weights)}
        new_rows = None if old_ids is None else np.flatnonzero(~np.isin(tables.ids, old_ids))
        graph = apply_codebook(tables, dataset, codebook, labels, edges, new_rows)
        graph.codebook["profile"].pop(WEIGHTS, None)
        return graph, other_classes


def grow(old: Graph, dataset: TableDataset, new: Additions) -> tuple[Graph, np.ndarray]:
    """As `read_replacement`, for the new nodes below the `old`. The profile is of the new alone."""
    codebook = old.codebook
    with TemporaryDirectory() as scratch:
        no_edges = Path(scratch, "edges.csv")
        no_edges.write_text("source,target\n")
        files = replace(dataset, nodes=new.nodes or dataset.nodes, edges=new.edges or no_edges)
        with open_tables(files, codebook["id"], checked=not new.nodes) as tables:
            graph, other_classes = replace(old, codebook=codebook | {"profile": {}}), np.empty(0)
            if new.nodes:
                labels, other_classes = stored_classes(tables, dataset, codebook)
                files = replace(files, features=new.features)
                graph = _stacked(old, apply_codebook(tables, files, codebook, labels, NO_EDGES))
            every_node = _all_ids(tables, graph.node_ids, old.num_nodes)
            edges = stored_edges(every_node, files, codebook, False) if new.edges else NO_EDGES
    others = np.concatenate([np.full(old.num_nodes, "", object), other_classes])
    return _with_edges(graph, edges), others


def _stacked(old: Graph, new: Graph) -> Graph:
    if new.num_features != old.num_features:
        raise GnnrunError(
            f"The new nodes have {new.num_features:,} features, and the model reads "
            f"{old.num_features:,}. Check new_features."
        )
    parts = [old.features, new.features]
    is_dense = all(isinstance(part, np.ndarray) for part in parts)
    return replace(
        new,
        features=np.vstack(parts) if is_dense else sparse.vstack([*map(sparse.csr_array, parts)]),
        adjacency=sparse.block_diag([old.adjacency, new.adjacency], "csr"),
        labels=np.concatenate([old.labels, new.labels]),
        values=None if old.values is None else np.concatenate([old.values, new.truth]),
        ids=np.concatenate([old.node_ids, new.node_ids]),
        weighted=old.weighted,
        edge_features=old.edge_features,
    )


def _all_ids(tables: Tables, ids: np.ndarray, old_count: int) -> Tables:
    """The tables with one column of all the ids, old and new, in place of the node file."""
    db, path = tables.nodes.db, tables.nodes.path
    db.from_df(pandas.DataFrame({"c0": ids.astype(object)})).create("ids")
    sheet = Sheet(db, "ids", path.with_name(f"{path.name} or the training graph"), 1)
    sheet.names = [tables.nodes.names[tables.id_column]]
    if twice := sheet.one("max(row)", f"GROUP BY {whole_sql('c0')} HAVING count(*) > 1 ORDER BY 1"):
        problem = (
            f"{ids[twice[0]]} is in the training graph already. List only the nodes that are new, "
            "or give a whole graph as dataset.nodes=FILE dataset.edges=FILE."
        )
        raise tables.nodes.fault(twice[0] - old_count, tables.id_column, problem)
    return replace(tables, nodes=sheet, id_column=0)


def _with_edges(graph: Graph, edges: EdgeList) -> Graph:
    weights = None if edges.weights is None else edges.weights / graph.codebook["weight_unit"]
    added = build_adjacency(edges.sources, edges.targets, graph.num_nodes, weights)
    # An edge that is given again is the same edge, with its new weight and features.
    adjacency = graph.adjacency - graph.adjacency.multiply(added != 0) + added
    rows = merged_rows(edges.sources, edges.targets, edges.features, added)
    if rows is not None and graph.edge_features is not None:
        rows = carried_over(adjacency, (added, rows), (graph.adjacency, graph.edge_features))
        graph = replace(graph, edge_features=rows)
    codebook = graph.codebook | {"profile": graph.codebook["profile"] | edges.profile}
    return replace(graph, adjacency=adjacency.tocsr(), codebook=codebook, notes=edges.notes)
