"""`gnnrun.run`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnrun.api.messages import python_errors
from gnnrun.api.result import Result
from gnnrun.errors import GnnrunError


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
    from gnnrun.api.settings import to_words
    from gnnrun.api.sources import choose_source
    from gnnrun.compose.catalog import Catalog
    from gnnrun.compose.composer import Composer
    from gnnrun.execution.runner import Runner
    from gnnrun.report.progress import Display
    from gnnrun.studies.single import start_single, start_with_data

    subjects: dict[Path, str] = {}
    with python_errors(subjects):
        words: list[str] = []
        graphs = [] if data is None else [data]
        for item in (*overrides, settings):
            if isinstance(item, str | list | tuple | Mapping):
                words += to_words(item)
            else:
                graphs.append(item)
        source = choose_source(graphs, nodes, edges, subjects)
        composer = Composer(Catalog([Path(str(config_dir))] if config_dir else []))
        job, destination = source.plan(composer, words, label)
        with Runner(Display(quiet)) as runner:
            if writers := source.writers():
                stored = start_with_data(job, destination, runner, writers)
            else:
                stored = start_single(job, destination, runner)
        if stored.failures:
            raise GnnrunError(f"{stored.failures[0].message}\nWhat finished is in {stored.folder}.")
        return Result.of(stored, trusted=True, columns=source.given_columns(stored))
