"""A DuckDB database in memory that downloads nothing and prints nothing."""

import duckdb


def connect(**settings: str) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False, **settings})
    # In a notebook without ipywidgets the bar is off, and DuckDB refuses to touch the setting.
    if db.execute("SELECT current_setting('enable_progress_bar')").fetchall() == [(True,)]:
        db.execute("SET enable_progress_bar = false")
    return db
