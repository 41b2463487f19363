"""`gnnrun.run` and `gnnrun.auto`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.api.messages import python_errors
from gnnrun.api.result import Result
from gnnrun.errors import GnnrunError
from gnnrun.results import records

if TYPE_CHECKING:
    from gnnrun.api.sources import Source
    from gnnrun.compose.composer import Composer


def run(
    *overrides: Any,
    nodes: Any = None,
    edges: Any = None,
    label: Any = None,
    data: Any = None,
    config_dir: str | Path | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Run one experiment, as the command would, and return its result.

        gnnrun.run("model=gat", "dataset=cora", "optimizer.lr=0.005", runs=5)
        gnnrun.run(nodes=nodes_frame, edges=edges_frame, label="churn")
        gnnrun.run(networkx_graph, {"model": "sage", "model.hidden": 128}, label="club")

    Overrides are `KEY=VALUE` strings, lists of them, dictionaries, or keywords. `nodes` and `edges`
    are DataFrames or paths, and `label` names the column or columns to predict. `data`, which may
    also stand among the overrides, is a NetworkX graph or a PyG `Data` object. Frames and graphs
    are saved with the results. Raises `GnnrunError` for bad input or a failed run.
    """
    from gnnrun.execution.runner import Runner  # These load Hydra and SciPy.
    from gnnrun.report.progress import Display
    from gnnrun.studies.single import start_single

    subjects: dict[Path, str] = {}
    with python_errors(subjects):
        words, source, composer = _read(
            overrides, settings, nodes, edges, data, config_dir, subjects
        )
        job, destination = source.plan(composer, words, label)
        with Runner(Display(quiet)) as runner:
            return _finished(start_single(job, destination, runner, source.writers()), source)


def auto(
    *overrides: Any,
    nodes: Any = None,
    edges: Any = None,
    label: Any = None,
    data: Any = None,
    budget: float | str = 120,
    config_dir: str | Path | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Find the best model within `budget` seconds. The other arguments are those of `run`."""
    from gnnrun.report.build import publish  # These load Hydra and torch.
    from gnnrun.report.console import open_console
    from gnnrun.studies.auto.commands import base_words, parse_budget, start_auto

    subjects: dict[Path, str] = {}
    with python_errors(subjects):
        words, source, composer = _read(
            overrides, settings, nodes, edges, data, config_dir, subjects
        )
        job, destination = source.plan(composer, base_words(words), label)
        stored = start_auto(
            job, destination, composer, parse_budget(budget), quiet, source.writers()
        )
        result = _finished(stored, source)
        publish([stored], Path(stored.folder), open_console(quiet=quiet))
        return result


def _read(
    overrides: Sequence[Any],
    settings: Mapping[str, Any],
    nodes: Any,
    edges: Any,
    data: Any,
    config_dir: str | Path | None,
    subjects: dict[Path, str],
) -> tuple[list[str], "Source", "Composer"]:
    from gnnrun.api.settings import to_words
    from gnnrun.api.sources import choose_source
    from gnnrun.compose.catalog import Catalog
    from gnnrun.compose.composer import Composer

    words: list[str] = []
    graphs = [] if data is None else [data]
    for item in (*overrides, settings):
        if isinstance(item, str | list | tuple | Mapping):
            words += to_words(item)
        else:
            graphs.append(item)
    composer = Composer(Catalog([Path(str(config_dir))] if config_dir else []))
    return words, choose_source(graphs, nodes, edges, subjects), composer


def _finished(stored: records.Result, source: "Source") -> Result:
    if stored.failures:
        raise GnnrunError(f"{stored.failures[0].message}\nWhat finished is in {stored.folder}.")
    return Result.of(stored, trusted=True, columns=source.given_columns(stored))
