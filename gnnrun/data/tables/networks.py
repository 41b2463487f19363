"""A NetworkX graph, or a file that NetworkX reads -> a node table and an edge table."""

from collections.abc import Iterable, Mapping
from gzip import BadGzipFile
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx
import pandas

from gnnrun.errors import GnnrunError

# NetworkX's readers check little, so a malformed file may fail anywhere inside them.
PARSING_ERRORS = (
    *(networkx.NetworkXError, ParseError, BadGzipFile, EOFError),
    *(ValueError, LookupError, TypeError, AttributeError),
)
DRAWING_ATTRIBUTES = ("viz", "graphics", "LabelGraphics")  # Where Gephi and yEd keep their styles.


def to_frames(graph: networkx.Graph, undirected: bool) -> dict[str, pandas.DataFrame]:
    """`undirected` tells that each edge gets its reverse later. If not, those of an undirected
    graph get theirs here."""
    defaults = graph.graph
    attributes = (own for _, own in graph.nodes(data=True))
    nodes = _table({"id": list(graph)}, attributes, defaults.get("node_default", {}))

    needs_reverse = not graph.is_directed() and not undirected
    sources, targets, rows = [], [], []  # A tuple for each edge would keep the collector busy.
    for source, target, own in graph.edges(data=True):
        sources.append(source)
        targets.append(target)
        rows.append(own)
        if needs_reverse and source != target:
            sources.append(target)
            targets.append(source)
            rows.append(own)
    edges = _table({"source": sources, "target": targets}, rows, defaults.get("edge_default", {}))
    if "weight" in edges:
        edges["weight"] = edges["weight"].fillna(1)  # As NetworkX's own algorithms have it.
    return {"nodes": nodes, "edges": edges}


def _table(
    keys: Mapping[str, list[Any]],
    attributes: Iterable[Mapping[Any, Any]],
    defaults: Mapping[Any, Any],
) -> pandas.DataFrame:
    rows = list(attributes)
    columns = dict(keys)
    for name in dict.fromkeys(name for row in (*rows, defaults) for name in row):
        default = defaults.get(name)
        values = [row.get(name, default) for row in rows]
        columns[f"{name}_attribute" if name in keys else name] = values
    return pandas.DataFrame({name: _narrowed(values) for name, values in columns.items()})


def _narrowed(values: list[Any]) -> pandas.Series:
    """With the type that its values share. Whole numbers beside gaps stay whole."""
    column = pandas.Series(values, dtype=object)
    inferred = column.infer_objects()
    if inferred.hasnans and pandas.api.types.infer_dtype(column) in ("integer", "boolean"):
        return column.convert_dtypes()
    return inferred


def read_network(path: Path, suffix: str, label: object) -> networkx.Graph:
    """`suffix` is that of the format, under any .gz."""
    try:
        if suffix == ".gml":
            graph = _named_by_label(networkx.read_gml(path, label=None), label)
        elif suffix == ".gexf":
            graph = networkx.read_gexf(path)
        else:
            graph = networkx.read_graphml(path)
    except PARSING_ERRORS as error:
        raise GnnrunError(
            f"{path} cannot be read as {suffix[1:].upper()} ({str(error)[:200]}). Export it again."
        ) from error
    for node, attributes in graph.nodes(data=True):
        for name in DRAWING_ATTRIBUTES:
            if isinstance(attributes.get(name), dict):
                del attributes[name]
        if suffix == ".gexf" and label != "label" and attributes.get("label") == node:
            del attributes["label"]  # GEXF requires one, so writers repeat the id.
    return graph


def _named_by_label(graph: networkx.Graph, label: object) -> networkx.Graph:
    """GML numbers its nodes, and keeps their names in `label`, unless that is what to predict."""
    names = networkx.get_node_attributes(graph, "label")
    if label == "label" or len(set(names.values())) < len(graph):
        return graph
    for _, attributes in graph.nodes(data=True):
        del attributes["label"]
    return networkx.relabel_nodes(graph, names)
