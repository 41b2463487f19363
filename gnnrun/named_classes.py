"""Classes that a config names by `_target_`: PyG's, or the user's own."""

import importlib
import inspect
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnrun.errors import GnnrunError, suggest

HARMLESS = {
    "model": r"torch_geometric\.nn(\.models)?\.(GCN|GraphSAGE|GIN|GAT|PNA|EdgeCNN)",
    "dataset": r"torch_geometric\.datasets\.[A-Z]\w*",
}


def import_target(target: str, group: str) -> Any:
    """Import `module.Class`, also looking in the working folder."""
    module_name, _, name = target.rpartition(".")
    # PyG tries to import optional libraries, which a stranger's folder could pretend to have.
    if not target.startswith("torch_geometric."):
        search_working_folder()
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


def search_working_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # Last, so that a user's file shadows no library.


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
    """Refuse a stored config that names an unknown class, as importing it would run its code."""
    if not trusted and (cause := untrusted_part(settings)):
        raise untrusted(cause)


def untrusted_part(settings: Mapping[str, Any]) -> str | None:
    for group, harmless in HARMLESS.items():
        section = settings.get(group, {})
        target = str(section.get("_target_", ""))
        # A PyG dataset unpickles what it finds under its root.
        is_harmless = re.fullmatch(harmless, target) and "root" not in section.get("arguments", {})
        if target and not is_harmless:
            return target
    text = str(settings.get("dataset", {}).get("text", "tfidf"))
    return None if is_known_text_encoding(text) else f"the sentence model {text}"


def is_known_text_encoding(name: str) -> bool:
    """Whether `dataset.text` is TF-IDF, or a model that Sentence Transformers itself publishes. No
    model's code is ever run, but a stranger's settings would still steer large libraries."""
    return re.fullmatch(r"tfidf|sentence-transformers/\w[\w.-]*", name) is not None


def untrusted(cause: str) -> GnnrunError:
    return GnnrunError(
        f"This run uses {cause}, and opening that can run code. If you trust it, add --trust-code."
    )
