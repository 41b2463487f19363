"""An edge table -> its edges: its header, the columns of its ends, and its weights."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from gnnrun.config.datasets import TableDataset
from gnnrun.data import shift
from gnnrun.data.graph import Codebook
from gnnrun.data.tables import layouts, numbers
from gnnrun.data.tables.column import UNKNOWN
from gnnrun.data.tables.nodes import known_ids
from gnnrun.data.tables.opening import read_text
from gnnrun.data.tables.sheet import Row, Sheet, bare, filled, matching, whole_sql
from gnnrun.errors import GnnrunError

SOURCE_NAMES = {"source", "src", "from", "start", "node1", "id1", "u", "citing", "origin"}
TARGET_NAMES = {"target", "dst", "to", "end", "node2", "id2", "v", "cited", "dest", "destination"}
SOURCE_NAMES |= {name + suffix for name in SOURCE_NAMES for suffix in ("id", "node", "nodeid")}
TARGET_NAMES |= {name + suffix for name in TARGET_NAMES for suffix in ("id", "node", "nodeid")}
WEIGHT_NAMES = {"weight", "weights", "edgeweight", "w"}
WEIGHTS = "edge weights"  # What a profile calls them.


@dataclass(frozen=True)
class EdgeList:
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    notes: list[str]
    is_list: bool = True  # Whether the file had one edge to a row.
    further_columns: list[int] = field(default_factory=list)
    rows: np.ndarray | slice = field(default_factory=lambda: slice(None))  # Those not dropped.
    # What `edge_columns.with_features` makes of the further columns.
    features: np.ndarray | None = None
    feature_profile: shift.Profile = field(default_factory=dict)
    codebook: Codebook = field(default_factory=dict)

    @property
    def profile(self) -> shift.Profile:
        weights = {} if self.weights is None else {WEIGHTS: shift.measure_numbers(self.weights)}
        return weights | self.feature_profile


def read_edges(
    edges: Sheet, nodes: Sheet, id_column: int, dataset: TableDataset, as_list: bool
) -> EdgeList:
    """With `as_list`, the file is known to be a list of edges."""
    if not as_list and layouts.is_matrix_market(edges):
        return _from_matrix_market(edges, nodes.texts(id_column).astype(str), dataset)
    known = known_ids(nodes, id_column, edges)
    if not edges.names:
        if not as_list and not any(names_the_ends(row, dataset) for row in edges.head):
            layouts.require_edge_list(edges, known, nodes.one("count(*)")[0])
        _find_header(edges, known, dataset)
    source, target = columns = _find_ends(edges, known, dataset)
    weight = _find_weight(edges, dataset, columns)
    others = [index for index in range(edges.width) if index not in (source, target, weight)]

    ends = _look_up(edges, columns, nodes, id_column)
    whole = (ends != UNKNOWN).all(axis=0)
    if not whole.all() and not as_list:
        cells = edges.one(f"c{source}, c{target}", "WHERE row = ?", int(whole.argmin()))
        layouts.require_single_ends(edges, cells, nodes.texts(id_column))
    if not whole.all() and not (dataset.drop_dangling and whole.any()):
        raise _dangling(edges, columns, ends, nodes, id_column)

    weights = None
    note = f"{_counted(whole.sum())}, {edges.names[source]} → {edges.names[target]}"
    if weight is not None:
        weights = _read_weights(edges, weight, dataset, as_list)[whole]
        note += f", weighted by {edges.names[weight]}"
    further = []
    if dataset.reads_edge_features:  # Weights that are switched off do not come back as a feature.
        is_off = dataset.weight == "none"
        off = _find_weight(edges, replace(dataset, weight=None), columns) if is_off else None
        further = [index for index in others if index != off]
    sample = edges.head[edges.first_row :]
    unused = [i for i in others if i not in further and any(row[i] for row in sample)]
    if unused:
        note += f" (not used: {', '.join(edges.names[index] for index in unused)})"
    dropped = [] if whole.all() else [f"dropped {_counted((~whole).sum())} with an unknown end"]
    if weights is not None and (zeros := np.count_nonzero(weights == 0)):
        dropped.append(
            f"dropped {_counted(zeros)} of weight 0. If those are no weights, set "
            "dataset.weight=none"
        )
    notes = [note, *dropped]
    return EdgeList(ends[0, whole], ends[1, whole], weights, notes, True, further, whole)


def _counted(edges: int | np.integer) -> str:
    return "1 edge" if edges == 1 else f"{edges:,} edges"


def _from_matrix_market(edges: Sheet, ids: np.ndarray, dataset: TableDataset) -> EdgeList:
    if dataset.source or dataset.target or dataset.weight not in (None, "none"):
        raise GnnrunError(
            f"{edges.path} is a Matrix Market file, which has no named columns. Remove "
            "dataset.source, dataset.target and dataset.weight."
        )
    matrix = layouts.read_matrix_market(edges, read_text(edges.path, dataset.encoding), ids)
    weighted = dataset.weight is None and bool((matrix.data != 1).any())
    note = f"{_counted(matrix.nnz)}, from a Matrix Market file" + ", weighted" * weighted
    return EdgeList(matrix.row, matrix.col, matrix.data if weighted else None, [note], False)


def _look_up(edges: Sheet, columns: tuple[int, int], nodes: Sheet, id_column: int) -> np.ndarray:
    """[2, edges]: the node at each end, or UNKNOWN."""
    id_, source, target = (whole_sql(f"c{column}") for column in (id_column, *columns))
    ids = f"(SELECT row AS node, {id_} AS id FROM {nodes.rows})"
    joined = edges.query(
        f"row, coalesce(s.node, {UNKNOWN})::INT AS s, coalesce(t.node, {UNKNOWN})::INT AS t",
        f"LEFT JOIN {ids} s ON s.id = {source} LEFT JOIN {ids} t ON t.id = {target}",
    ).fetchnumpy()
    ends = np.empty((2, len(joined["row"])), np.int32)  # A join does not keep the rows' order.
    ends[0, joined["row"]], ends[1, joined["row"]] = joined["s"], joined["t"]
    return ends


def _dangling(
    edges: Sheet, columns: tuple[int, int], ends: np.ndarray, nodes: Sheet, id_column: int
) -> GnnrunError:
    dangles = (ends == UNKNOWN).any(axis=0)
    row = int(dangles.argmax())
    column = columns[0] if ends[0, row] == UNKNOWN else columns[1]
    value = edges.one(f"c{column}", "WHERE row = ?", row)[0] or "an empty cell"
    problem = (
        f"{value} is not in column {nodes.names[id_column]} of {nodes.path.name}. "
        f"{dangles.sum():,} of {len(dangles):,} edges have an unknown end."
    )
    if dangles.all():
        remedy = "Check dataset.id, dataset.source and dataset.target."
    else:
        remedy = "Add the nodes, or add dataset.drop_dangling=true to drop those edges."
    return edges.fault(row, column, f"{problem} {remedy}")


def _read_weights(edges: Sheet, index: int, dataset: TableDataset, is_known: bool) -> np.ndarray:
    way_out = ", or set dataset.weight=none"
    plain = numbers.plain_numbers(edges, [index])
    written = {} if plain else {index: edges.cells(index)}
    if written and not numbers.conventions(written[index]):
        raise numbers.not_a_number(written[index], way_out)
    if_unsure = "point" if is_known else None
    weights = numbers.read_numbers(edges, plain, written, dataset.decimal, if_unsure)[0][index]
    if not (weights >= 0).all():
        problem = f"a weight must be a number, 0 or more. Correct it{way_out}."
        raise edges.fault(int((weights >= 0).argmin()), index, problem)
    return weights


def _find_header(edges: Sheet, known: set[str], dataset: TableDataset) -> None:
    """A row that names both ends is the header. Otherwise the data starts where two known ids do,
    and the row above is a header if it is as wide and does not look like data."""
    for index, row in enumerate(edges.head):
        if sum(cell in known for cell in row) >= 2 and not _is_from_an_array(row):
            break
        if names_the_ends(row, dataset):
            edges.start_at(index, header=True)
            return
    else:
        index = min(1, len(edges.head) - 1)

    width = filled(edges.head[index])
    while index and _is_dangling_edge(edges.head[index - 1], width, known):
        index -= 1
    above = edges.head[index - 1] if index else []
    has_header = filled(above) >= max(2, width - 1) and not (above[0] or "").startswith(("#", "%"))
    edges.start_at(index - has_header, has_header)


def names_the_ends(row: Row, dataset: TableDataset) -> bool:
    names = {bare(cell) for cell in row if cell}
    if _is_from_an_array(row) or (names & SOURCE_NAMES and names & TARGET_NAMES):
        return True
    given = [name for name in (dataset.source, dataset.target) if name]
    return bool(given) and all(matching(name, row) for name in given)


def _is_from_an_array(row: Row) -> bool:
    """The header that pandas gives an index and two unnamed columns."""
    return [cell or "" for cell in row] == ["", "0", "1"]


def _is_dangling_edge(row: Row, width: int, known: set[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) == width and (not known.isdisjoint(cells) or all(map(str.isdigit, cells)))


def _find_ends(edges: Sheet, known: set[str], dataset: TableDataset) -> tuple[int, int]:
    if edges.width < 2:
        raise GnnrunError(f"{edges.path} has one column. Each row needs a source and a target id.")
    sources, targets = edges.usual(SOURCE_NAMES), edges.usual(TARGET_NAMES)
    if dataset.source:
        sources = [edges.column(dataset.source, "dataset.source")]
    if dataset.target:
        targets = [edges.column(dataset.target, "dataset.target")]
    free = [index for index in _possible_ends(edges, known) if index not in (*sources, *targets)]
    if sources or targets:
        sources, targets = sources or free, targets or free
    else:
        sources, targets = free[:1], free[1:]
    if len(sources) != 1 or len(targets) != 1 or sources == targets:
        raise GnnrunError(
            f"Which two columns of {edges.path} are the ends of an edge? It has "
            f"{', '.join(edges.names)}. Set dataset.source=COLUMN dataset.target=COLUMN."
        )
    return sources[0], targets[0]


def _possible_ends(edges: Sheet, known: set[str]) -> list[int]:
    """The first two columns or, among many with names, those that mostly hold node ids."""
    if not edges.has_header or edges.width == 2:
        return [0, 1]
    sample = edges.head[edges.first_row :]
    other_roles = edges.usual({*WEIGHT_NAMES, "id", "edgeid", "index"})
    return [
        index
        for index, name in enumerate(edges.names)
        if index not in other_roles
        and name != f"#{index + 1}"  # An unnamed column is a row number.
        and 2 * sum(row[index] in known for row in sample) >= len(sample)
    ]


def _find_weight(edges: Sheet, dataset: TableDataset, ends: tuple[int, int]) -> int | None:
    if dataset.weight is not None:
        return None if dataset.weight == "none" else edges.column(dataset.weight, "dataset.weight")
    if edges.has_header:
        return next((index for index in edges.usual(WEIGHT_NAMES) if index not in ends), None)
    first = edges.head[edges.first_row]
    is_triple = filled(first) == 3 and 2 not in ends
    return 2 if is_triple and re.fullmatch(r"[-+\d.,e]+", first[2] or "") else None
