"""Which columns are the ids, the ends of edges and their weights; and the edges themselves."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gnnrun.config import TableDataset
from gnnrun.data.graph import build_adjacency
from gnnrun.data.tables.numbers import read_numbers
from gnnrun.data.tables.sheet import Row, Sheet, bare, matching
from gnnrun.errors import GnnrunError

ID_NAMES = {"id", "node", "nodeid", "vertex", "vertexid"}
SOURCE_NAMES = {"source", "src", "from", "start", "node1", "id1", "u", "citing", "origin"}
TARGET_NAMES = {"target", "dst", "to", "end", "node2", "id2", "v", "cited", "dest", "destination"}
SOURCE_NAMES |= {name + suffix for name in SOURCE_NAMES for suffix in ("id", "node", "nodeid")}
TARGET_NAMES |= {name + suffix for name in TARGET_NAMES for suffix in ("id", "node", "nodeid")}
WEIGHT_NAMES = {"weight", "weights", "edgeweight", "w"}


def find_node_header(nodes: Sheet, known_names: Sequence[str]) -> None:
    """The header is the first row to name a column that we expect. Rows above it are titles."""
    if not nodes.names:
        named = (
            i
            for i, row in enumerate(nodes.head)
            if _filled(row) > 1 and any(matching(n, row) for n in known_names)
        )
        widest = max(range(min(10, len(nodes.head))), key=lambda i: _filled(nodes.head[i]))
        nodes.start_at(next(named, widest), header=True)
    last, first_cell = nodes.one("row, c0", "ORDER BY row DESC") or (None, None)
    if last and bare(first_cell or "") in ("total", "totals", "grandtotal"):
        raise nodes.fault(
            last,
            0,
            f"{first_cell} looks like a spreadsheet's sum. Remove it or, if a node, move it up.",
        )
    if last is None:
        raise GnnrunError(f"{nodes.path} has a header and no rows. It needs one row for each node.")
    is_spaced = nodes.delimiter == " " and nodes.width > 2
    if is_spaced and (short := nodes.one("row", f"WHERE c{nodes.width - 1} IS NULL")):
        raise GnnrunError(
            f"{nodes.path}, data row {short[0] + 1:,}, lacks a cell, and spaces do not show which. "
            "Write NA in empty cells, or separate the cells by commas or tabs."
        )


def find_id(nodes: Sheet, edges: Sheet, dataset: TableDataset, label: int | None) -> int:
    if dataset.id is not None:
        column = nodes.column(dataset.id, "dataset.id")
    else:
        others = [index for index in range(nodes.width) if index != label]
        named = [index for index in others if looks_like_id(nodes.names[index])]
        usual = nodes.usual(ID_NAMES)
        fitting = _named_by_edges(nodes, edges, named) or _named_by_edges(
            nodes, edges, others if not usual else []
        )
        if len(fitting) > 1:
            names = " and ".join(nodes.names[index] for index in fitting)
            raise GnnrunError(
                f"In {nodes.path}, {names} could each be the node id. Set dataset.id=COLUMN."
            )
        column = [*fitting, *usual, *others, 0][0]
    if empty := nodes.one("row", f"WHERE c{column} IS NULL"):
        raise nodes.fault(
            empty[0], column, "the id is empty. Fill it in, remove the row, or set dataset.id."
        )
    if twice := nodes.one(
        f"c{column}, min(row), max(row)", "GROUP BY 1 HAVING count(*) > 1 ORDER BY 3"
    ):
        raise nodes.fault(
            twice[2],
            column,
            f"the duplicate id {twice[0]} is also in data row {twice[1] + 1:,}. Keep one row for "
            "each node, or name another column in dataset.id.",
        )
    return column


def looks_like_id(name: str) -> bool:
    return bare(name) in {*ID_NAMES, "key", "index", "idx"} or bool(
        re.search(r"(?i:[\W_](id|key))$|[a-z]I[dD]$", name)
    )


def read_edges(
    edges: Sheet, nodes: Sheet, id_column: int, count: int, dataset: TableDataset
) -> tuple[sparse.csr_array, bool, list[str]]:
    """The adjacency, whether it has weights, and notes on what was done."""
    known = _known_ids(nodes, id_column, edges)
    if not edges.names:
        _find_edge_header(edges, known, dataset)
    source, target = _find_ends(edges, known, dataset)
    weight = _find_weight(edges, dataset, (source, target))

    ids = f"(SELECT row AS node, c{id_column} AS id FROM {nodes.rows})"
    joined = edges.query(
        "row, coalesce(s.node, -1)::INT AS s, coalesce(t.node, -1)::INT AS t",
        f"LEFT JOIN {ids} s ON s.id = c{source} LEFT JOIN {ids} t ON t.id = c{target}",
    ).fetchnumpy()
    ends = np.empty((2, len(joined["row"])), np.int32)
    ends[0, joined["row"]], ends[1, joined["row"]] = joined["s"], joined["t"]
    whole = (ends[0] >= 0) & (ends[1] >= 0)
    if not whole.all() and not (dataset.drop_dangling and whole.any()):
        row = int(whole.argmin())
        column = source if ends[0, row] < 0 else target
        value = edges.one(f"c{column}", "WHERE row = ?", row)[0] or "an empty cell"
        remedy = "Add dataset.drop_dangling=true to drop them, or add the nodes."
        if value.endswith(".0") and nodes.one("row", f"WHERE c{id_column} = ?", value[:-2]):
            raise edges.fault(
                row, column, f"{value} is not the id {value[:-2]}. Save ids as whole numbers."
            )
        raise edges.fault(
            row,
            column,
            f"{value} is not in column {nodes.names[id_column]} of {nodes.path.name}. "
            f"{(~whole).sum():,} of {len(whole):,} edges have an unknown end. "
            + (remedy if whole.any() else "Check dataset.id, dataset.source and dataset.target."),
        )

    notes = [f"{whole.sum():,} edges, {edges.names[source]} → {edges.names[target]}"]
    weights = None
    if weight is not None:
        weights = read_numbers(edges, [weight], dataset.decimal, "dataset.weight=none").get(weight)
        valid = np.zeros(len(whole), bool) if weights is None else weights >= 0
        if weights is None or not valid.all():
            problem = (
                "a weight must be a number, 0 or more. Correct it, or set dataset.weight=none."
            )
            raise edges.fault(int(valid.argmin()), weight, problem)
        notes[0] += f", weighted by {edges.names[weight]}"
        weights = weights[whole]
    unused = [
        i
        for i in range(edges.width)
        if i not in (source, target, weight)
        and any(row[i] for row in edges.head[edges.first_row :])
    ]
    notes[0] += (
        f" (not used: {', '.join(edges.names[index] for index in unused)})" if unused else ""
    )
    notes += [] if whole.all() else [f"dropped {(~whole).sum():,} edges with an unknown end"]
    return (
        build_adjacency(ends[0, whole], ends[1, whole], count, weights),
        weights is not None,
        notes,
    )


def _filled(row: Row) -> int:
    return sum(cell is not None for cell in row)


def _known_ids(nodes: Sheet, column: int, edges: Sheet) -> set[str]:
    """Those cells at the head of the edge file that the node column holds."""
    cells = list({cell for row in edges.head for cell in row if cell is not None})
    found = nodes.query(
        f"DISTINCT c{column}", f"WHERE c{column} IN (SELECT unnest(?::VARCHAR[]))", cells
    )
    return {cell for (cell,) in found.fetchall()}


def _named_by_edges(nodes: Sheet, edges: Sheet, columns: Sequence[int]) -> list[int]:
    """Those of `columns` whose values are distinct and explain the most edges."""
    sample = nodes.head[nodes.first_row :]
    by_content = {tuple(row[column] for row in sample): column for column in reversed(columns)}
    distinct = sorted(
        column for values, column in by_content.items() if len(set(values)) > 0.9 * len(values)
    )
    explained = {}
    for column in distinct:
        known = _known_ids(nodes, column, edges)
        explained[column] = sum(sum(cell in known for cell in row) >= 2 for row in edges.head)
    return [
        column
        for column, count in explained.items()
        if count >= max(1, 0.9 * max(explained.values()))
    ]


def _find_edge_header(edges: Sheet, known: set[str], dataset: TableDataset) -> None:
    """A row that names both ends is the header. Otherwise the data starts where two known ids do,
    and the row above is a header if it is as wide and does not look like data."""
    for index, row in enumerate(edges.head):
        if sum(cell in known for cell in row) >= 2:
            break
        names = {bare(cell) for cell in row if cell}
        given = [name for name in (dataset.source, dataset.target) if name]
        if (names & SOURCE_NAMES and names & TARGET_NAMES) or (
            given and all(matching(n, row) for n in given)
        ):
            edges.start_at(index, header=True)
            return
    else:
        index = min(1, len(edges.head) - 1)

    def is_data(row: Row) -> bool:
        cells = [cell for cell in row if cell]
        return len(cells) == width and (
            any(c in known for c in cells) or all(c.isdigit() for c in cells)
        )

    width = _filled(edges.head[index])
    while index and is_data(edges.head[index - 1]):  # Edges with an unknown end.
        index -= 1
    above = edges.head[index - 1] if index else []
    has_header = _filled(above) >= max(2, width - 1) and not (above[0] or "").startswith(("#", "%"))
    edges.start_at(index - has_header, has_header)


def _find_ends(edges: Sheet, known: set[str], dataset: TableDataset) -> tuple[int, int]:
    if edges.width < 2:
        raise GnnrunError(f"{edges.path} has one column. Each row needs a source and a target id.")
    sources = (
        [edges.column(dataset.source, "dataset.source")]
        if dataset.source
        else edges.usual(SOURCE_NAMES)
    )
    targets = (
        [edges.column(dataset.target, "dataset.target")]
        if dataset.target
        else edges.usual(TARGET_NAMES)
    )
    if not sources or not targets:
        rows = edges.head[edges.first_row :]
        other_roles = edges.usual({*WEIGHT_NAMES, "id", "edgeid", "index"})
        free = [i for i in range(edges.width) if i not in (*sources, *targets, *other_roles)]
        if edges.has_header and edges.width > 2:  # An unnamed column is a row number.
            free = [i for i in free if edges.names[i] != f"column {i + 1}"]
            free = [i for i in free if 2 * sum(row[i] in known for row in rows) >= len(rows)]
        else:
            free = [i for i in (0, 1) if i not in (*sources, *targets)]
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


def _find_weight(edges: Sheet, dataset: TableDataset, ends: tuple[int, int]) -> int | None:
    if dataset.weight is not None:
        return None if dataset.weight == "none" else edges.column(dataset.weight, "dataset.weight")
    if edges.has_header:
        return next((index for index in edges.usual(WEIGHT_NAMES) if index not in ends), None)
    first = edges.head[edges.first_row]
    is_triple = _filled(first) == 3 and 2 not in ends
    return 2 if is_triple and re.fullmatch(r"[-+\d.,e]+", first[2] or "") else None
