"""Classes that a config names by `_target_`: PyG's, or the user's own."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnrun.errors import GnnrunError, suggest

STOCK_MODULES = {
    "model": ("torch_geometric.nn", "torch_geometric.nn.models"),
    "dataset": ("torch_geometric.datasets",),
}


def import_target(target: str, group: str) -> Any:
    """Import `module.Class`, also looking in the working folder."""
    module_name, _, name = target.rpartition(".")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # Last, so that a user's file shadows no library.
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError, ValueError) as error:
        raise GnnrunError(
            f"{group}._target_={target} cannot be imported: {error}. Write it as module.Class, "
            "where module is installed or is a .py file in the working folder."
        ) from error
    classes = [key for key, value in vars(module).items() if isinstance(value, type)]
    if name not in classes:
        raise GnnrunError(f"{module_name} has no class {name}. {suggest(name, classes)}")
    return getattr(module, name)


def construct(
    target: type, offered: Mapping[str, Any], given: Mapping[str, Any], group: str
) -> Any:
    """Call `target` with all of `given`, and those of `offered` that it has a parameter for."""
    parameters = inspect.signature(target).parameters
    arguments = {name: value for name, value in offered.items() if name in parameters}
    try:
        return target(**{**arguments, **given})
    except (TypeError, ValueError, AssertionError) as error:
        raise GnnrunError(
            f"{target.__name__} could not be built: {error}. Its arguments "
            f"({', '.join(parameters)}) are set as {group}.NAME=VALUE."
        ) from error


def require_trust(settings: Mapping[str, Any], trusted: bool) -> None:
    """A stored config may come from anyone, and importing a module runs its code."""
    for group, stock_modules in STOCK_MODULES.items():
        target = str(settings.get(group, {}).get("_target_", ""))
        if target and not trusted and target.rpartition(".")[0] not in stock_modules:
            raise GnnrunError(
                f"This run's {group} is {target}, and importing it would run its code. If you "
                "trust that code, add --trust-code, in the folder that holds it."
            )
