"""A model class of the user's own: checks before it trains, and that its code stays the same."""

import ast
import inspect
from collections.abc import Collection, Iterator
from pathlib import Path

from gnnrun.config import Config, NeighborSampler
from gnnrun.errors import GnnrunError
from gnnrun.files import write_atomically
from gnnrun.targets import import_target

COPY = "model-source.txt"


def require_use_for(keys: Collection[str], config: Config) -> None:
    """Refuse those of the command's `keys` that the class would not take."""
    target = getattr(config.model, "_target_", None)
    if target is None:
        return
    arguments = {"model.hidden": "hidden_channels"}
    if not isinstance(config.sampler, NeighborSampler):  # Else it at least sets the hops.
        arguments["model.layers"] = "num_layers"
    for key, argument in arguments.items():
        if key in keys:
            parameters = inspect.signature(import_target(target, "model")).parameters
            if argument not in parameters:
                raise GnnrunError(
                    f"{target} has no {argument} argument, so {key} has no effect. Its arguments "
                    f"({', '.join(parameters)}) are set as model.NAME=VALUE."
                )


def keep_code(config: Config, folder: Path) -> None:
    """Copy the class's file into the job's folder or, if the job has begun, compare the two."""
    if (folder / COPY).exists():
        require_same_code(config, folder)
    elif found := _locate(config):
        write_atomically(folder / COPY, found[1].read_bytes())


def require_same_code(config: Config, folder: Path) -> None:
    """Weights that still fit an edited class would give other predictions without any error."""
    copy = folder / COPY
    if copy.exists() and (found := _locate(config)):
        name, source = found
        if _code_behind(name, source) != _code_behind(name, copy):
            raise GnnrunError(
                f"{name} in {source} has changed since this run began. Restore it from {copy} or, "
                "if the change leaves the model the same, delete that copy."
            )


def _locate(config: Config) -> tuple[str, Path] | None:
    """The class's name and file. None for PyG's, whose version is stored, and for a notebook's."""
    target = getattr(config.model, "_target_", None)
    if target is None or target.startswith("torch_geometric."):
        return None
    model_class = import_target(target, "model")
    file = getattr(inspect.getmodule(model_class), "__file__", None) or ""
    return (model_class.__name__, Path(file)) if file.endswith(".py") else None


def _code_behind(name: str, path: Path) -> set[str]:
    """The file's top-level statements that `name` depends on, without comments or layout."""
    try:
        statements = list(_statements(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):
        return set()
    needed, found = {name}, set[ast.stmt]()
    while new := [each for each in statements if each not in found and _binds(each) & needed]:
        found.update(new)
        needed.update(*(_names(each, ast.Load) - _local_names(each) for each in new))
    return set(map(ast.unparse, found))


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    """With an import of several names taken apart, so that adding one changes nothing."""
    for statement in module.body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                yield ast.ImportFrom(statement.module, [alias], statement.level)
        else:
            yield statement


def _binds(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in statement.names}
    return _names(statement, ast.Store)


def _local_names(statement: ast.stmt) -> set[str]:
    arguments = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return arguments | _names(statement, ast.Store)


def _names(statement: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, use)}
