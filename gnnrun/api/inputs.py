"""What a call gives as its graph: DataFrames, paths, or a NetworkX graph."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas

from gnnrun.config.datasets import TableDataset
from gnnrun.data.masks import mask_role
from gnnrun.data.tables.frames import as_text
from gnnrun.data.tables.nodes import ID_NAMES, looks_like_id
from gnnrun.data.tables.sheet import bare, matching
from gnnrun.errors import GnnrunError

INDEX = "index"  # What an unnamed index is called, as in `reset_index`.
NETWORK_COLUMNS = {"dataset.id": "id", "dataset.source": "source", "dataset.target": "target"}
NETWORK_SUBJECTS = {"nodes": "the graph's node table", "edges": "the graph's edge table"}
Table: TypeAlias = pandas.DataFrame | Path


def as_table(argument: str, value: Any) -> Table:
    if isinstance(value, pandas.DataFrame):
        return value
    if isinstance(value, str | os.PathLike):
        return Path(value).expanduser()
    kind = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
    remedy = "its to_pandas()" if hasattr(value, "to_pandas") else "pandas.DataFrame(...)"
    raise GnnrunError(
        f"{argument}= takes a pandas DataFrame or a file's path, not a "
        f"{kind.removeprefix('builtins.')}. Convert it with {remedy}."
    )


def flat_frames(tables: Mapping[str, Table], id_name: str | None) -> dict[str, pandas.DataFrame]:
    """Those of the nodes and edges that are frames, with what their indexes hold as columns."""
    given = {role: each for role, each in tables.items() if isinstance(each, pandas.DataFrame)}
    frames = {role: _with_index_levels(frame) for role, frame in given.items()}
    nodes = given.get("nodes")
    is_unnamed = nodes is not None and nodes.index.names == [None]
    if is_unnamed and _index_may_be_id(nodes, frames.get("edges"), id_name):
        name = "level_0" if INDEX in frames["nodes"].columns else INDEX
        frames["nodes"].insert(0, name, given["nodes"].index, allow_duplicates=True)
    return frames


def _with_index_levels(frame: pandas.DataFrame) -> pandas.DataFrame:
    """A new frame with text for names. An index of one unnamed level is left out."""
    flat = frame.reset_index(drop=True)
    flat.columns = [as_text(name) for name in frame.columns]
    if frame.index.names == [None]:
        return flat
    for level, name in reversed(list(enumerate(frame.index.names))):
        name = f"level_{level}" if name is None else as_text(name)
        if name not in flat.columns:  # set_index(drop=False) leaves a copy.
            flat.insert(0, name, frame.index.get_level_values(level))
    return flat


def _index_may_be_id(
    nodes: pandas.DataFrame, edges: pandas.DataFrame | None, id_name: str | None
) -> bool:
    """An unnamed index is either the ids or a trace of how the frame was made. Where both it and
    a column fit the edges, it is passed on, and the table reader asks which is meant."""
    names = [as_text(name) for name in nodes.columns]
    if id_name is not None:
        return id_name in (INDEX, "level_0") and not matching(id_name, names)
    if any(bare(name) in ID_NAMES for name in names):
        return False
    index = nodes.index.to_series()
    fits = _holds_the_ends(index, edges)
    for name, (_, column) in zip(names, nodes.items(), strict=True):
        if _holds_the_ends(column, edges) and column.is_unique:
            is_copy = column.tolist() == index.tolist()
            if is_copy or looks_like_id(name) or not fits or not index.is_unique:
                return False
    return fits or index.is_unique


def _holds_the_ends(values: pandas.Series, edges: pandas.DataFrame | None) -> bool:
    if edges is None or values.empty or not pandas.api.types.is_hashable(values.iloc[0]):
        return False
    ends = [column for _, column in edges.items() if column.head(1).isin(values).all()]
    return len(ends) >= 2 and sum(column.isin(values).all() for column in ends) >= 2


def coded_columns(nodes: pandas.DataFrame, dataset: TableDataset) -> list[str]:
    """The features that are unordered categoricals of numbers. As cells they would pass for
    amounts."""
    roles = [*dataset.label_names, dataset.id, dataset.split]
    spoken_for = [*roles, *dataset.ignore, *dataset.categorical]
    names = list(nodes.columns)
    taken = {place for name in spoken_for if name for place in matching(name, names)}
    return [
        names[place]
        for place, (_, column) in enumerate(nodes.items())
        if place not in taken and _is_coded(column) and mask_role(bare(names[place])) is None
    ]


def _is_coded(column: pandas.Series) -> bool:
    if not isinstance(column.dtype, pandas.CategoricalDtype) or column.cat.ordered:
        return False
    categories = column.cat.categories
    are_numbers = pandas.to_numeric(categories.astype(str), errors="coerce").notna().all()
    return bool(are_numbers) and not column.is_unique
