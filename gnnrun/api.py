"""The Python interface."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnrun.compose.catalog import GROUPS, Catalog
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.results.records import Result


def run(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Run one experiment, as the command would, and return its result.

        gnnrun.run("model=gat", "dataset=cora", "optimizer.lr=0.005", runs=5)
        gnnrun.run({"model": "sage", "model.hidden": 128}, data=my_pyg_data)

    Overrides are `KEY=VALUE` strings, lists of them, or dictionaries. A PyG `Data` object is used
    with its edges as they are, and is saved with the results. Raises `GnnrunError` for bad input
    or a failed run.
    """
    # `import gnnrun` stays quick, as Hydra and SciPy load only here.
    from gnnrun.compose.composer import Composer
    from gnnrun.compose.overrides import quote_text
    from gnnrun.data.readers.pyg import to_arrays
    from gnnrun.execution.runner import Runner
    from gnnrun.report.progress import Display
    from gnnrun.studies.single import plan_single, start_single

    words: list[str] = []
    for item in (*overrides, settings):
        if isinstance(item, str):
            words.append(item)
        elif isinstance(item, list | tuple):
            words += item
        elif isinstance(item, Mapping):
            words += _as_overrides(item)
        else:
            data = item
    if data is not None:
        if "dataset" in map(key_of, words):
            raise GnnrunError("Give either a Data object or dataset=..., not both.")
        words = ["dataset=npz", "dataset.path=graph.npz", "dataset.undirected=false", *words]

    composer = Composer(Catalog([Path(config_dir)] if config_dir else []))
    job, destination = plan_single(composer, quote_text(words))
    arrays = None if data is None else to_arrays(data)
    with Runner(Display(quiet)) as runner:
        result = start_single(job, destination, runner, arrays)
    if result.failures:
        raise GnnrunError(f"{result.failures[0].message}\nWhat finished is in {result.folder}.")
    return result


def _as_overrides(settings: Mapping[str, Any]) -> list[str]:
    for key, value in settings.items():
        if callable(value):
            raise GnnrunError(
                f'{key} takes text. Name a class of your own, as in "model=pyg", '
                '"model._target_=module.Class".'
            )
        if key in GROUPS and not isinstance(value, str | None):
            raise GnnrunError(
                f'{key} takes the name of one option. Give its settings as "{key}.KEY", and call '
                "run once for each option."
            )
    return [f"{key}={'null' if value is None else value}" for key, value in settings.items()]
