"""Finding the user's own modules among those that a module imports, without running any."""

import ast
import contextlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from gnnrun.results.sources import parse

# Their versions are stored with each job, even if they are installed from a clone.
LIBRARIES = ("gnnrun", "torch", "torch_geometric")


def local_modules(roots: Sequence[str]) -> dict[str, Path]:
    """The files of `roots`, and of the local modules that their import statements lead to.

    A module is local if it is in the package of a root, or is not installed with Python or pip.
    """
    own_packages = {root.partition(".")[0] for root in roots}
    found: dict[str, Path] = {}
    waiting = list(roots)
    seen = set()
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if not name or name in seen or package in LIBRARIES:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])  # Importing a module runs its package's file too.
        file = _file_of(name)
        if file and (package in own_packages or not is_installed(file)):
            found[name] = file
            waiting.extend(_imports(name, file))
    return found


def _imports(module: str, file: Path) -> Iterator[str]:
    """Every name that the file may import as a module, at its top or inside a function."""
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    tree = parse(file.read_bytes())
    if tree is None:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            written = "." * node.level + (node.module or "")
            with contextlib.suppress(ImportError):  # A relative import that leads nowhere.
                parent = importlib.util.resolve_name(written, package)
                yield from (f"{parent}.{alias.name}" for alias in node.names)


def _file_of(name: str) -> Path | None:
    if name in sys.modules:  # A script has a file but no spec.
        file = getattr(sys.modules[name], "__file__", None)
    else:
        spec = _find_spec(name)
        file = spec.origin if spec else None
    return Path(file) if file and file.endswith(".py") and Path(file).is_file() else None


def _find_spec(name: str) -> ModuleSpec | None:
    """Like `importlib.util.find_spec`, which would import the packages above a dotted name."""
    parent, _, last = name.rpartition(".")
    if not parent:
        return importlib.util.find_spec(name)
    if parent in sys.modules:
        folders = getattr(sys.modules[parent], "__path__", None)
    else:
        spec = _find_spec(parent)
        folders = spec.submodule_search_locations if spec else None
    return PathFinder.find_spec(last, list(folders)) if folders else None


def is_installed(file: Path) -> bool:
    """This goes by the folder's name, as a cluster may put installed packages on PYTHONPATH."""
    in_packages = "site-packages" in file.parts or "dist-packages" in file.parts
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    return in_packages or file.resolve().is_relative_to(standard_library)
