"""Edge files that are not one edge to a row. Matrix Market is read, and the others are refused."""

import io
import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gnnrun.data.tables.sheet import Row, Sheet, filled
from gnnrun.errors import GnnrunError

FEW_ROWS = 20
REMEDY = (
    "Save one edge to a row, under the header source,target. If it is a list of edges already, "
    "add such a header."
)


def is_matrix_market(edges: Sheet) -> bool:
    return (edges.head[0][0] or "").lower().startswith("%%matrixmarket")


def read_matrix_market(edges: Sheet, text: str, ids: np.ndarray) -> sparse.coo_array:
    """[sources, targets]. Its rows are the ids that count from 0 or 1, or the nodes in order."""
    from scipy.io import mmread

    try:
        matrix = sparse.coo_array(mmread(io.BytesIO(text.encode() + b"\n")))
    except ValueError as error:
        raise GnnrunError(
            f"{edges.path} is not a whole Matrix Market file ({error}). Export it again."
        ) from error
    if matrix.shape != (len(ids), len(ids)) or matrix.dtype.kind == "c":
        raise GnnrunError(
            f"{edges.path} is a Matrix Market file of {matrix.shape[0]:,} by {matrix.shape[1]:,}, "
            f"and there are {len(ids):,} nodes. Give a real matrix with a row and column for each."
        )
    node = np.arange(len(ids))
    if np.char.isdigit(ids).all():
        numbers = ids.astype(np.float64)
        if numbers.min() in (0, 1) and np.ptp(numbers) + 1 == len(ids):
            node = np.argsort(numbers)
    return sparse.coo_array((matrix.data, (node[matrix.row], node[matrix.col])), matrix.shape)


def require_edge_list(edges: Sheet, known: set[str], nodes: int) -> None:
    """For a file that has no header to name the ends of its edges."""
    if layout := _other_layout(edges, known, nodes):
        raise GnnrunError(f"{edges.path} looks like {layout}. {REMEDY}")
    rows, first = edges.one("count(*)")[0], edges.head[0]
    sizes = [[nodes, rows - 1], [nodes, nodes, rows - 1]]
    if rows > 2 and [cell for cell in first if cell] in ([*map(str, size)] for size in sizes):
        raise GnnrunError(
            f"The first row of {edges.path} looks like a size line, which counts the nodes and "
            "edges. Remove it or, if it is an edge, add the header source,target above it."
        )


def require_single_ends(edges: Sheet, ends: Row, ids: np.ndarray) -> None:
    """For an edge with an unknown end, which may be a cell that lists a node's neighbours."""
    known = set(ids)
    for cell in filter(None, ends):
        parts = re.findall(r"[^\s,;|:\[\]{}'\"]+", cell)
        if cell not in known and parts and known.issuperset(parts):
            raise GnnrunError(
                f"{edges.path} looks like an adjacency list, with cells such as {cell[:60]}. Save "
                "one edge to a row, under the header source,target."
            )


def _other_layout(edges: Sheet, known: set[str], nodes: int) -> str | None:
    rows = [row for row in edges.head if not (row[0] or "").startswith(("#", "%"))]
    widths, total = [filled(row) for row in rows], edges.one("count(*)")[0]
    if not rows:
        return None
    is_square = abs(total - edges.width) <= 1 and (edges.width >= nodes or edges.width > 10)
    is_full = (
        min(widths) >= edges.width - 1 or len({cell for row in rows[1:] for cell in row[1:]}) <= 2
    )
    if nodes > 2 and is_square and is_full and (nodes > 3 or _has_empty_diagonal(rows)):
        return "an adjacency matrix"
    of_ids = [row for row in rows if all(cell in known for cell in row if cell)]
    if len(rows) <= 3 and len(of_ids) >= 2 and filled(of_ids[0]) > 3:
        return "a 2 x E array, with the sources in one row and the targets in the next"
    # In an adjacency list a node has one row, and all that follows it is a node too.
    is_ragged = len({filled(row) for row in of_ids}) > 1
    one_each = len({row[0] for row in of_ids}) == len(of_ids)
    is_long = total >= nodes or len(of_ids) > FEW_ROWS
    is_list = is_ragged or ((is_long or max(widths) > 3) and _hold_neighbours(of_ids))
    if 2 * len(of_ids) > len(rows) and max(widths) > 2 and one_each and is_list:
        return "an adjacency list, with a node and its neighbours in each row, or has row numbers"
    if any(re.fullmatch(r"\*(vertices|edges|arcs)\b.*", row[0] or "", re.I) for row in rows):
        return "a Pajek file"
    return None


def _has_empty_diagonal(rows: Sequence[Row]) -> bool:
    """Three weighted edges among three nodes have the shape of their matrix, but not this."""
    return len(rows) > 3 or all(row[index] in ("0", "0.0") for index, row in enumerate(rows))


def _hold_neighbours(rows: Sequence[Row]) -> bool:
    """A third column of weights repeats itself, or the ids beside it. Neighbours seldom do."""
    thirds = {cell for row in rows for cell in row[2:3]}
    distinct = sum(len(set(row[:3])) == 3 for row in rows)
    return 2 * len(thirds) > len(rows) and distinct >= 0.9 * len(rows)
