"""An edge table's further columns -> edge features, encoded as a node table's columns are."""

from dataclasses import replace

import numpy as np

from gnnrun.config.datasets import TFIDF, TableDataset
from gnnrun.data.graph import Codebook
from gnnrun.data.tables import encoders
from gnnrun.data.tables.edges import EdgeList
from gnnrun.data.tables.features import Feature, describe, fit_features, reuse_features
from gnnrun.data.tables.sheet import Sheet, matching
from gnnrun.machine import require_memory

COLUMN_LISTS = ("ignore", "keep", "categorical", "sets", "vectors")


def for_node_table(dataset: TableDataset, nodes: Sheet, edges: Sheet) -> TableDataset:
    """The settings, without the names in their lists that only the edge table has."""

    def is_for_nodes(name: str) -> bool:
        return bool(matching(name, nodes.names)) or not matching(name, edges.names)

    lists = {key: list(filter(is_for_nodes, getattr(dataset, key))) for key in COLUMN_LISTS}
    return replace(dataset, **lists)  # type: ignore[arg-type]


def with_features(
    edges: EdgeList, sheet: Sheet, dataset: TableDataset, codebook: Codebook
) -> EdgeList:
    """If the model takes them. The columns are read as `codebook` says, if it has met them."""
    if not dataset.reads_edge_features:
        return edges
    if "edge_columns" in codebook:
        fitted, decimal = codebook["edge_columns"], codebook["edge_decimal"]
        features = reuse_features(sheet, edges.further_columns, fitted, dataset, decimal)
    else:
        features, decimal = _fit(sheet, edges.further_columns, dataset)
        fitted = [feature.encoder for feature in features]

    blocks, profile = [], {}
    for feature in features:
        if feature.encoder["kind"] not in encoders.LEFT_OUT:
            block, measures = encoders.encode(feature.encoder, feature.values)
            blocks.append(block[edges.rows])
            if not feature.is_date:  # New edges are expected to be later.
                profile[f"edge {feature.encoder['name']}"] = measures
    width = sum(block.shape[1] for block in blocks)
    require_memory(
        4 * len(edges.sources) * width,
        f"Encoding the further columns of {sheet.path.name} as {width:,} edge features",
        "Leave out those with many categories or words: dataset.ignore=[COLUMN].",
    )
    dense = [block if isinstance(block, np.ndarray) else block.toarray() for block in blocks]
    return replace(
        edges,
        features=np.hstack(dense, dtype=np.float32) if width else None,
        feature_profile=profile,
        codebook={"edge_columns": fitted, "edge_decimal": decimal},
        notes=[*edges.notes, *(f"edge column {note}" for note in describe(fitted))],
    )


def _fit(sheet: Sheet, columns: list[int], dataset: TableDataset) -> tuple[list[Feature], str]:
    ignored = {index for name in dataset.ignore for index in matching(name, sheet.names)}
    free = [index for index in columns if index not in ignored]
    names = [sheet.names[index] for index in free]
    lists = {key: [n for n in getattr(dataset, key) if matching(n, names)] for key in COLUMN_LISTS}
    own = replace(dataset, text=TFIDF, time_split=None, **lists)  # type: ignore[arg-type]
    features, decimal = fit_features(sheet, free, own)
    for feature in features:
        if feature.fault:
            raise feature.fault
    return features, decimal
