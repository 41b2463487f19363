"""A column of dates -> seconds."""

import re

import duckdb
import numpy as np
import pandas

from gnnrun.data.tables.column import Column

DAY_FIRST = (
    "%d/%m/%y",
    "%d-%b-%y",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
)
MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y", "%b %d, %Y", "%B %d, %Y")
TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
MAY_BE_DATE = re.compile(r"\d{1,4}[-/. ]\w+[-/. ]\d|[A-Za-z]+ \d+, \d{4}")
MOSTLY = 0.9  # Where this share of the cells are dates, the others are mistakes.


def read_dates(db: duckdb.DuckDBPyConnection, column: Column, way_out: str) -> np.ndarray | None:
    """None unless exactly one order fits. A column like 01/02/2024 throughout stays text."""
    if not any(map(MAY_BE_DATE.match, column.filled[:3])):
        return None
    readings = [
        "CASE WHEN regexp_matches(cell, '^[0-9]{4}[-/]') THEN TRY_CAST(cell AS TIMESTAMP) END"
    ]
    for order in (DAY_FIRST, MONTH_FIRST):
        readings.append(f"try_strptime(cell, {[day + time for time in TIMES for day in order]})")
    cells = db.from_df(pandas.DataFrame({"cell": np.array(column.values, object)}))
    seconds = [f"coalesce(epoch({each}), 'nan') AS v{n}" for n, each in enumerate(readings)]
    results = list(cells.select(", ".join(seconds)).fetchnumpy().values())
    shares = [column.share(~np.isnan(result)) for result in results]
    best = results[int(np.argmax(shares))]
    if MOSTLY <= max(shares) < 1:
        value = column.first(np.isnan(best) & ~column.is_gap)
        problem = f"{value[:60]} is not a date like the others. Correct or empty it{way_out}."
        raise column.fault(value, problem)
    return best[column.codes] if shares.count(1) == 1 else None
