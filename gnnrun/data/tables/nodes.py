"""Where a node table's rows begin, and which of its columns is the id."""

import re
from collections.abc import Sequence

from gnnrun.config.datasets import TableDataset
from gnnrun.data.tables.sheet import Row, Sheet, bare, filled, matching, whole_sql
from gnnrun.errors import GnnrunError

ID_NAMES = {"id", "node", "nodeid", "vertex", "vertexid"}
ROW_NUMBER_NAMES = {"key", "index", "idx", "row", "rowid", "rownum", "rownumber", "no", "nr", "sno"}
MOST_TITLE_ROWS = 10


def names_any(known_names: Sequence[str], row: Row) -> bool:
    return filled(row) > 1 and any(matching(name, row) for name in known_names)


def find_header(nodes: Sheet, known_names: Sequence[str]) -> None:
    """The header is the first row to name a column that we expect. Rows above it are titles."""
    for index, row in enumerate(nodes.head):
        if names_any(known_names, row):
            nodes.start_at(index, header=True)
            return
    widths = [filled(row) for row in nodes.head[:MOST_TITLE_ROWS]]
    enough = max(max(widths) - 1, min(2, max(widths)))  # pandas leaves its index unnamed.
    nodes.start_at(next(i for i, width in enumerate(widths) if width >= enough), header=True)


def require_header(nodes: Sheet, label: str, edges: Sheet) -> None:
    """Refuse a file whose first node would be taken for its header. The label's name then stands
    in its own column again, or the header is all numbers and begins with an id."""
    if not nodes.first_row:  # Parquet.
        return
    header, rows = nodes.head[nodes.first_row - 1], nodes.head[nodes.first_row :]
    names = [cell for cell in header if cell]
    counts_columns = names in ([str(n + first) for n in range(len(names))] for first in (0, 1))
    first_cells = {row[0] for row in rows}
    begins_with_id = header[0] is not None and header[0] not in first_cells
    named_by_edges = begins_with_id and any(header[0] in row[:2] for row in edges.head[1:])
    all_numbers = all(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", name) for name in names)
    repeats_label = any(row[i] == header[i] for i in matching(label, header) for row in rows)
    if repeats_label and any(row == header for row in rows):
        raise GnnrunError(f"{nodes.path} repeats its header among its rows. Remove the repeats.")
    is_node = all_numbers and begins_with_id and (repeats_label or not counts_columns)
    if is_node or named_by_edges or (repeats_label and begins_with_id and _fits_in(header, rows)):
        raise GnnrunError(
            f"{nodes.path} seems to have no header, as its first row ({' '.join(names)[:60]}) is "
            "like a node's. Add a header that names the columns, such as id,label."
        )


def _fits_in(header: Row, rows: Sequence[Row]) -> bool:
    """Whether the first cell is written like one of those below it, digits apart."""
    shapes = [re.sub(r"\d+", "0", row[0] or "") for row in (header, *rows)]
    return shapes[0] in shapes[1:]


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


def find_id(
    nodes: Sheet, edges: Sheet, dataset: TableDataset, labels: Sequence[int], trained_id: str | None
) -> int:
    if dataset.id is None and trained_id in nodes.names:
        column = nodes.names.index(trained_id)
    elif dataset.id is None:
        column = _likeliest_id(nodes, edges, labels)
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
    return bool(ends_in_id) or bare(name) in {*ID_NAMES, *ROW_NUMBER_NAMES}


def known_ids(nodes: Sheet, column: int, edges: Sheet) -> set[str]:
    """Those cells at the head of the edge file that the node column holds."""
    cells = list({cell for row in edges.head for cell in row if cell is not None})
    head = "(SELECT unnest(?::VARCHAR[]) AS cell)"
    joined = f"JOIN {head} ON {whole_sql('cell')} = {whole_sql(f'c{column}')}"
    return {cell for (cell,) in nodes.query("DISTINCT cell", joined, cells).fetchall()}


def _is_footer(first_cell: str, row: int, nodes: Sheet, edges: Sheet) -> bool:
    """A total, or a lone cell that is unlike the ids above it, if no edge names it."""
    if bare(first_cell) not in ("total", "totals", "grandtotal"):
        if filled(nodes.one("* EXCLUDE (row)", f"WHERE row = {row}")) > 1:
            return False
        (longest_id,) = nodes.one("coalesce(max(length(c0)), 0)", f"WHERE row < {row}")
        is_like_ids = len(first_cell) <= longest_id + 2 or _fits_in([first_cell], nodes.head[:-1])
        if bare(first_cell) and is_like_ids:
            return False
    cells = ", ".join(f"c{index}" for index in range(edges.width))
    return edges.one("row", f"WHERE ? IN ({cells})", first_cell) is None


def _likeliest_id(nodes: Sheet, edges: Sheet, labels: Sequence[int]) -> int:
    others = [index for index in range(nodes.width) if index not in labels]
    usual = nodes.usual(ID_NAMES)
    # A row number is no likelier than any other column, as it may fit the edges by accident.
    row_numbers = nodes.usual(ROW_NUMBER_NAMES - {"key"})
    named = [i for i in others if looks_like_id(nodes.names[i]) and i not in row_numbers]
    fitting = _named_by_edges(nodes, edges, named)
    if not fitting and not usual:
        fitting = _named_by_edges(nodes, edges, others)
    if len(fitting) > 1:
        names = " and ".join(nodes.names[index] for index in fitting)
        raise GnnrunError(
            f"In {nodes.path}, {names} could each be the node id. Set dataset.id=COLUMN."
        )
    candidates = fitting or usual or others
    return candidates[0] if candidates else 0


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
