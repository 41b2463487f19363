"""A finished run in Python: its scores, its predictions, and its look in a notebook."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from gnnrun.api.messages import python_errors
from gnnrun.errors import GnnrunError
from gnnrun.results import records

if TYPE_CHECKING:
    import pandas


class Result(records.Result, kw_only=True, dict=True):
    """The fields of `result.json`, and `predict`."""

    @classmethod
    def of(cls, stored: records.Result, trusted: bool, columns: Mapping[str, Any]) -> Self:
        """`columns` are the id and label columns as the user gave them, by name."""
        result = cls(**msgspec.structs.asdict(stored))
        # These are no fields, so a result still equals and serialises as its record does. The
        # folder is made absolute because a notebook may change its working folder.
        vars(result).update(trusted=trusted, columns=columns, home=Path(stored.folder).absolute())
        return result

    def predict(
        self,
        data: Any = None,
        *,
        nodes: Any = None,
        edges: Any = None,
        new_nodes: Any = None,
        new_edges: Any = None,
        allow_shift: str | Iterable[Any] | None = None,
        quiet: bool = False,
        **settings: Any,
    ) -> "pandas.DataFrame":
        """One row for each node, with the columns that `gnnrun predict` writes.

        `new_nodes` and `new_edges` add to the training graph. `nodes` and `edges`, or a NetworkX
        graph as `data`, replace it. Tables are DataFrames or paths. `allow_shift` names the
        columns in which the new data may be unlike the training data. Other keywords are the
        command's settings without `dataset.`, such as `device`, `id` and `drop_dangling`.
        """
        from gnnrun.api.predictions import Opened, predict_frame

        own = vars(self)
        folder = own.get("home", Path(self.folder))
        opened = Opened(folder, own.get("trusted", False), own.get("columns", {}))
        given = {"nodes": nodes, "edges": edges, "new_nodes": new_nodes, "new_edges": new_edges}
        tables = {name: table for name, table in given.items() if table is not None}
        return predict_frame(opened, data, tables, allow_shift, settings, quiet)

    def _repr_html_(self) -> str:
        from gnnrun.report.notebook import as_html

        return as_html(self)


def load(folder: str | os.PathLike[str], *, trust_code: bool = False) -> Result:
    """The result that a run left in `folder`, from Python or from the command line.

    Loading runs no code. If the run names a class of the user's own, `predict` has to import it,
    and does so only with `trust_code=True`.
    """
    from gnnrun.results.folders import read_finished
    from gnnrun.results.winner import winner_of

    if not isinstance(folder, str | os.PathLike):
        raise GnnrunError(f"load takes the path of a run's folder, not a {type(folder).__name__}.")
    with python_errors({}):
        return Result.of(read_finished(winner_of(Path(folder).expanduser())), trust_code, {})
