"""Where a node table's rows begin, and which of its columns is the id."""

import re
from collections.abc import Sequence

from gnnrun.config import TableDataset
from gnnrun.data.tables.sheet import Sheet, bare, filled, matching, whole_sql
from gnnrun.errors import GnnrunError

ID_NAMES = {"id", "node", "nodeid", "vertex", "vertexid"}
MOST_TITLE_ROWS = 10


def find_header(nodes: Sheet, known_names: Sequence[str]) -> None:
    """The header is the first row to name a column that we expect. Rows above it are titles."""
    for index, row in enumerate(nodes.head):
        if filled(row) > 1 and any(matching(name, row) for name in known_names):
            nodes.start_at(index, header=True)
            return
    widths = [filled(row) for row in nodes.head[:MOST_TITLE_ROWS]]
    enough = max(max(widths) - 1, min(2, max(widths)))  # pandas leaves its index unnamed.
    nodes.start_at(next(i for i, width in enumerate(widths) if width >= enough), header=True)


def count_nodes(nodes: Sheet, edges: Sheet) -> int:
    """Also refuses rows that cannot be taken for nodes."""
    last, first_cell = nodes.one("row, c0", "ORDER BY row DESC") or (None, None)
    if last is None:
        raise GnnrunError(f"{nodes.path} has a header and no rows. It needs one row for each node.")
    if last and first_cell and _is_footer(first_cell, last, nodes, edges):
        problem = f"{first_cell} looks like a sum or a footnote."
        raise nodes.fault(last, 0, f"{problem} Remove it or, if a node, move it up.")
    is_spaced = nodes.delimiter == " " and nodes.width > 2
    if is_spaced and (short := nodes.one("row", f"WHERE c{nodes.width - 1} IS NULL")):
        raise GnnrunError(
            f"{nodes.path}, data row {short[0] + 1:,}, lacks a cell, and spaces do not show which. "
            "Write NA in empty cells, or separate the cells by commas or tabs."
        )
    return last + 1


def find_id(nodes: Sheet, edges: Sheet, dataset: TableDataset, label: int | None) -> int:
    if dataset.id is None:
        column = _likeliest_id(nodes, edges, label)
    else:
        column = nodes.column(dataset.id, "dataset.id")
    if empty := nodes.one("row", f"WHERE c{column} IS NULL"):
        problem = "the id is empty. Fill it in, remove the row, or set dataset.id."
        raise nodes.fault(empty[0], column, problem)
    repeated = "GROUP BY 1 HAVING count(*) > 1 ORDER BY 3"
    if twice := nodes.one(f"{whole_sql(f'c{column}')}, min(row), max(row)", repeated):
        value, first, last = twice
        problem = (
            f"the duplicate id {value} is also in data row {first + 1:,}. Keep one row for each "
            "node, or name another column in dataset.id."
        )
        raise nodes.fault(last, column, problem)
    return column


def looks_like_id(name: str) -> bool:
    ends_in_id = re.search(r"(?i:[\W_](id|key))$|[a-z]I[dD]$", name)
    return bool(ends_in_id) or bare(name) in {*ID_NAMES, "key", "index", "idx"}


def known_ids(nodes: Sheet, column: int, edges: Sheet) -> set[str]:
    """Those cells at the head of the edge file that the node column holds."""
    cells = list({cell for row in edges.head for cell in row if cell is not None})
    head = "(SELECT unnest(?::VARCHAR[]) AS cell)"
    joined = f"JOIN {head} ON {whole_sql('cell')} = {whole_sql(f'c{column}')}"
    return {cell for (cell,) in nodes.query("DISTINCT cell", joined, cells).fetchall()}


def _is_footer(first_cell: str, row: int, nodes: Sheet, edges: Sheet) -> bool:
    """A total, or a lone cell that is unlike the ids above it and that no edge names."""
    if bare(first_cell) in ("total", "totals", "grandtotal"):
        return True
    if filled(nodes.one("* EXCLUDE (row)", f"WHERE row = {row}")) > 1:
        return False
    (longest_id,) = nodes.one("coalesce(max(length(c0)), 0)", f"WHERE row < {row}")
    if bare(first_cell) and len(first_cell) <= longest_id + 2:
        return False
    cells = ", ".join(f"c{index}" for index in range(edges.width))
    return edges.one("row", f"WHERE ? IN ({cells})", first_cell) is None


def _likeliest_id(nodes: Sheet, edges: Sheet, label: int | None) -> int:
    others = [index for index in range(nodes.width) if index != label]
    usual = nodes.usual(ID_NAMES)
    fitting = _named_by_edges(nodes, edges, [i for i in others if looks_like_id(nodes.names[i])])
    if not fitting and not usual:
        fitting = _named_by_edges(nodes, edges, others)
    if len(fitting) > 1:
        names = " and ".join(nodes.names[index] for index in fitting)
        raise GnnrunError(
            f"In {nodes.path}, {names} could each be the node id. Set dataset.id=COLUMN."
        )
    return [*fitting, *usual, *others, 0][0]


def _named_by_edges(nodes: Sheet, edges: Sheet, columns: Sequence[int]) -> list[int]:
    """Those of `columns` whose values are distinct and explain the most edges."""
    sample, seen, explained = nodes.head[nodes.first_row :], set(), {}
    for column in columns:
        values = tuple(row[column] for row in sample)
        if values not in seen and len(set(values)) > 0.9 * len(values):  # A copy is no rival.
            known = known_ids(nodes, column, edges)
            explained[column] = sum(sum(cell in known for cell in row) >= 2 for row in edges.head)
        seen.add(values)
    enough = max(1, 0.9 * max(explained.values(), default=0))
    return [column for column, count in explained.items() if count >= enough]
