"""Putting the parts of two tables together.

The first reading decides how each column is used, and records that as the graph's `codebook`. Any
later reading, of the same files or of new ones, follows that record.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from gnnrun.config.datasets import TableDataset
from gnnrun.data import scaling, shift
from gnnrun.data.edge_features import merged_rows
from gnnrun.data.graph import UNLABELLED, Codebook, Graph, Matrix, build_adjacency
from gnnrun.data.labels import Labels
from gnnrun.data.splits import never_tested
from gnnrun.data.tables import encoders
from gnnrun.data.tables.edge_columns import for_node_table, with_features
from gnnrun.data.tables.edges import EdgeList, names_the_ends, read_edges
from gnnrun.data.tables.features import (
    Feature,
    describe,
    fit_features,
    reuse_features,
    source_digest,
)
from gnnrun.data.tables.labels import match_labels, read_labels
from gnnrun.data.tables.leaks import leave_out_leaks
from gnnrun.data.tables.matrix import read_matrix
from gnnrun.data.tables.nodes import count_nodes, find_header, find_id, names_any, require_header
from gnnrun.data.tables.opening import open_sheet, scratch_database
from gnnrun.data.tables.sheet import Sheet, matching
from gnnrun.data.tables.split import read_split
from gnnrun.data.tables.timeline import split_by_time
from gnnrun.errors import GnnrunError

MATRIX = "features"  # What a profile calls the matrix of dataset.features.


@dataclass(frozen=True)
class Tables:
    nodes: Sheet
    edges: Sheet
    count: int
    id_column: int
    label_columns: list[int]

    @property
    def ids(self) -> np.ndarray:
        return self.nodes.texts(self.id_column).astype(str)

    @property
    def others(self) -> list[int]:
        return [
            i for i in range(self.nodes.width) if i not in (self.id_column, *self.label_columns)
        ]


@contextmanager
def open_tables(dataset: TableDataset, trained_id: str | None, checked: bool) -> Iterator[Tables]:
    """Files for a trained model, whose id column was `trained_id`, need no labels. `checked` ones
    have been read before."""
    names = dataset.label_names if trained_id is None else [*dataset.label_names, trained_id]
    with scratch_database() as (db, scratch):
        nodes = open_sheet(db, "nodes", dataset, scratch, partial(names_any, names))
        edges = open_sheet(db, "edges", dataset, scratch, partial(names_the_ends, dataset=dataset))
        if not nodes.names:
            find_header(nodes, names)
        if not checked:
            require_header(nodes, dataset.label_names[0], edges)
        count = count_nodes(nodes, edges)
        labels = []
        if trained_id is None or any(matching(name, nodes.names) for name in dataset.label_names):
            labels = [nodes.column(name, "dataset.label") for name in dataset.label_names]
        yield Tables(
            nodes, edges, count, find_id(nodes, edges, dataset, labels, trained_id), labels
        )


def fit_tables(dataset: TableDataset) -> Graph:
    with open_tables(dataset, None, checked=False) as tables:
        nodes = tables.nodes
        labels = read_labels(nodes, tables.label_columns, dataset)
        edges = read_edges(tables.edges, nodes, tables.id_column, dataset, as_list=False)
        edges = with_features(edges, tables.edges, dataset, {})
        dataset = for_node_table(dataset, nodes, tables.edges)
        splits, free, split_notes = _split(tables, dataset, [], labels.labels)
        features, decimal = fit_features(nodes, free, dataset)
        matrix = read_matrix(dataset.features, tables.count)
        codebook = {
            "id": nodes.names[tables.id_column],
            "task": labels.task,
            "classes": labels.classes,
            "merges_classes": False,
            "decimal": decimal,
            "edge_list": edges.is_list,
            "weighted": edges.weights is not None,
            "weight_unit": scaling.weight_unit(edges.weights) if dataset.scale else 1,
            "matrix": scaling.fit_matrix(matrix) if dataset.scales_features else [],
        }
        graph = _assemble(tables, labels, splits, features, matrix, edges, codebook)
        leak_notes = leave_out_leaks(features, labels, never_tested(graph), dataset.nodes)
        for feature in features:
            if feature.fault:
                raise feature.fault
        codebook["columns"] = [feature.encoder for feature in features]
        if any(feature.encoder["kind"] == "leak" for feature in features):
            graph = _assemble(tables, labels, splits, features, matrix, edges, codebook)
        graph = replace(graph, codebook=graph.codebook | codebook)
        return _with_notes(graph, tables, [*split_notes, *leak_notes])


def reread_tables(dataset: TableDataset, codebook: Codebook) -> Graph:
    """The files that `codebook` was fitted to, as they were read then."""
    with open_tables(dataset, codebook["id"], checked=True) as tables:
        labels, _ = stored_classes(tables, dataset, codebook)
        feature_names = [encoder["name"] for encoder in codebook["columns"]]
        edges = stored_edges(tables, dataset, codebook, as_list=codebook["edge_list"])
        dataset = for_node_table(dataset, tables.nodes, tables.edges)
        splits, _, notes = _split(tables, dataset, feature_names, labels.labels)
        graph = apply_codebook(tables, dataset, codebook, labels, edges)
        return _with_notes(replace(graph, splits=splits), tables, notes)


def stored_classes(
    tables: Tables, dataset: TableDataset, codebook: Codebook
) -> tuple[Labels, np.ndarray]:
    return match_labels(tables.nodes, tables.label_columns, dataset, codebook)


def stored_edges(
    tables: Tables, dataset: TableDataset, codebook: Codebook, as_list: bool
) -> EdgeList:
    """With weights if, and only if, the model was trained with them."""
    if not codebook["weighted"]:
        dataset = replace(dataset, weight="none")
    edges = read_edges(tables.edges, tables.nodes, tables.id_column, dataset, as_list)
    if codebook["weighted"] and edges.weights is None:
        raise GnnrunError(
            f"The model was trained with edge weights, and {dataset.edges} has none. Name their "
            "column in dataset.weight."
        )
    return with_features(edges, tables.edges, dataset, codebook)


def apply_codebook(
    tables: Tables,
    dataset: TableDataset,
    codebook: Codebook,
    labels: Labels,
    edges: EdgeList,
    new_rows: np.ndarray | None = None,
) -> Graph:
    """If only some rows are new, the codebook gains a profile of those `new_rows` alone."""
    columns, decimal = codebook["columns"], codebook["decimal"]
    features = reuse_features(tables.nodes, tables.others, columns, dataset, decimal)
    matrix = read_matrix(dataset.features, tables.count)
    if any(each["column"] >= matrix.shape[1] for each in codebook["matrix"]):
        raise GnnrunError(f"{dataset.features} has fewer columns than in training. Check it.")
    if new_rows is not None and 0 < len(new_rows) < tables.count:
        theirs = [feature.of_rows(new_rows) for feature in features]
        codebook = codebook | {"new_profile": _encode(theirs, matrix[new_rows], codebook)[1]}
    return _assemble(tables, labels, None, features, matrix, edges, codebook)


def _split(
    tables: Tables, dataset: TableDataset, feature_names: Sequence[str], labels: np.ndarray
) -> tuple[np.ndarray | None, list[int], list[str]]:
    """The stored split, the columns that are left to become features, and notes."""
    nodes, wanted = tables.nodes, set(feature_names)
    ignored = {nodes.column(name, "dataset.ignore") for name in dataset.ignore}
    kept = {nodes.column(name, "dataset.keep") for name in dataset.keep}
    free = [index for index in tables.others if index not in ignored]
    candidates = [i for i in free if i not in kept and nodes.names[i] not in wanted]
    by_time = dataset.time_split
    splits, columns, notes = read_split(nodes, candidates, "none" if by_time else dataset.split)
    if by_time:
        index = nodes.column(by_time.column, "split.column")
        if index not in (tables.id_column, *tables.others):
            raise GnnrunError(f"{by_time.column} is the label. Name a time in split.column.")
        splits, periods = split_by_time(
            nodes, index, labels != UNLABELLED, by_time, dataset.decimal
        )
        notes += periods
        if index not in kept:  # Every later node lies beyond the times that the model learns from.
            columns.append(index)
    notes += [f"{name}: ignored" for name in dataset.ignore]
    return splits, [index for index in free if index not in columns], notes


def _assemble(
    tables: Tables,
    labels: Labels,
    splits: np.ndarray | None,
    features: Sequence[Feature],
    matrix: Matrix,
    edges: EdgeList,
    codebook: Codebook,
) -> Graph:
    blocks, profile = _encode(features, matrix, codebook)
    names = [
        each.encoder["name"] for each in features if each.encoder["kind"] not in encoders.LEFT_OUT
    ]
    widths = [[name, block.shape[1]] for name, block in zip([*names, MATRIX], blocks, strict=False)]
    treatment = scaling.matrix_treatment(codebook["matrix"], matrix.shape[1])
    notes = [f"dataset.features: {treatment}"] if matrix.shape[1] else []
    weights = None if edges.weights is None else edges.weights / codebook["weight_unit"]
    adjacency = build_adjacency(edges.sources, edges.targets, tables.count, weights)
    return Graph(
        features=_side_by_side(blocks, tables.count),
        adjacency=adjacency,
        edge_features=merged_rows(edges.sources, edges.targets, edges.features, adjacency),
        **vars(labels),
        splits=splits,
        ids=tables.ids,
        weighted=weights is not None,
        notes=[*notes, *edges.notes],
        codebook=codebook | edges.codebook | {"profile": profile | edges.profile, "widths": widths},
        fingerprint=source_digest(features, blocks),
    )


def _encode(
    features: Sequence[Feature], matrix: Matrix, codebook: Codebook
) -> tuple[list[Matrix], shift.Profile]:
    blocks, profile = [], {}
    for feature in features:
        if feature.encoder["kind"] not in encoders.LEFT_OUT:
            block, measures = encoders.encode(feature.encoder, feature.values)
            blocks.append(block)
            if not feature.is_date:  # New data is expected to be later.
                profile[feature.encoder["name"]] = measures
    if matrix.shape[1]:
        blocks.append(scaling.scaled_matrix(codebook["matrix"], matrix))
        profile[MATRIX] = shift.measure_matrix(matrix)
    return blocks, profile


def _with_notes(graph: Graph, tables: Tables, notes: list[str]) -> Graph:
    unlabelled = np.count_nonzero(graph.labels == UNLABELLED)
    names = [tables.nodes.names[index] for index in tables.label_columns]
    label = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
    kinds = {"classification": "classes", "multilabel": "labels, of which a node may have several"}
    kind = f"{len(graph.classes):,} {kinds[graph.task]}" if graph.task in kinds else "an amount"
    opening = [
        f"{graph.codebook['id']}: id of {tables.count:,} nodes",
        f"{label}: label, {kind}, {unlabelled:,} nodes to predict",
    ]
    columns = describe(graph.codebook["columns"])
    return replace(graph, notes=[*opening, *notes, *columns, *graph.notes])


def _side_by_side(blocks: list[Matrix], nodes: int) -> Matrix:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack([np.empty((nodes, 0), np.float32), *blocks], dtype=np.float32)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], "csr", np.float32)
