"""A column of dates or times -> seconds."""

import re
from collections.abc import Iterable

import duckdb
import numpy as np
import pandas

from gnnrun.data.graph import spread_rows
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
MAY_BE_DATE = re.compile(r"\d{4}[-/]|\d\d/\d{4}|\d+[-/]\w+[-/]\d|\w+[. ]\w+,?[. ]\d{4}|\d\d?:\d\d")
MOSTLY = 0.9  # Where this share of the cells are dates, the others are mistakes.
SAMPLED_ROWS = 1000
READINGS = {
    "year first": "if(regexp_matches(cell, '^[0-9]{4}[-/]'), TRY_CAST(cell AS TIMESTAMP), NULL)",
    "day first": f"try_strptime(cell, {[day + time for time in TIMES for day in DAY_FIRST]})",
    "month first": f"try_strptime(cell, {[day + time for time in TIMES for day in MONTH_FIRST]})",
    "months": "try_strptime(cell, ['%Y-%m', '%m/%Y'])",
    "time of day": "try_strptime(cell, ['%H:%M', '%H:%M:%S', '%I:%M %p', '%I:%M:%S %p'])",
}


def read_dates(
    db: duckdb.DuckDBPyConnection, column: Column, way_out: str, if_unsure: str | None = None
) -> tuple[np.ndarray, str] | None:
    """The seconds and the name of their reading. A column like 01/02/2024 throughout has two
    readings, and gives None unless `if_unsure` names one."""
    if not any(map(MAY_BE_DATE.match, column.filled[:3])):
        return None
    # A reading is slow where it fails, so one that fails on most of a sample is taken no further.
    values = np.array(column.values, object)
    filled = column.codes[~column.is_gap[column.codes]]
    sample = _seconds(db, values[filled[spread_rows(len(filled), SAMPLED_ROWS)]], READINGS)
    likely = [name for name, result in sample.items() if np.isnan(result).mean() < 0.5]
    if not likely:
        return None
    results = _seconds(db, values, likely)
    shares = {name: column.share(~np.isnan(result)) for name, result in results.items()}
    best = max(shares, key=lambda name: (shares[name], name == if_unsure))
    if MOSTLY <= shares[best] < 1:
        value = column.first(np.isnan(results[best]) & ~column.is_gap)
        problem = f"{value[:60]} is not a date like the others. Correct or empty it{way_out}."
        raise column.fault(value, problem)
    fitting = [name for name, share in shares.items() if share == 1]
    if fitting == [best] or if_unsure in fitting:
        return results[best][column.codes], best
    return None


def _seconds(
    db: duckdb.DuckDBPyConnection, cells: np.ndarray, readings: Iterable[str]
) -> dict[str, np.ndarray]:
    """Under each of the readings, with NaN where it fails."""
    parts = [f"coalesce(epoch({READINGS[name]}), 'nan') AS \"{name}\"" for name in readings]
    results = db.from_df(pandas.DataFrame({"cell": cells})).select(", ".join(parts)).fetchnumpy()
    return {name: np.asarray(result) for name, result in results.items()}
