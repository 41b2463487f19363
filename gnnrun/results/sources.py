"""The copies of a user's model code in a job's folder, and the fingerprint of that code."""

import ast
import hashlib
import json
import warnings
from collections.abc import Mapping

CLASS_COPY, IMPORT_COPIES = "model-source.txt", "model-imports"
OWN_CODE, OWN_CONFIGS = "own-code", "own-configs"  # Folders that can be used as they are.


def module_copy(module: str) -> str:
    """Where a job's folder keeps a local module that the model imports."""
    return f"{IMPORT_COPIES}/{module}.txt"


def module_path(module: str, is_package: bool) -> str:
    """Where Python looks for a module, under a folder on its path."""
    return module.replace(".", "/") + ("/__init__.py" if is_package else ".py")


def fingerprint(sources: Mapping[str, bytes]) -> str:
    """A hash of Python files, given by the names of their copies, that ignores comments, layout
    and docstrings."""
    trees = {name: outline(source) for name, source in sources.items()}
    return hashlib.sha256(json.dumps(trees, sort_keys=True).encode()).hexdigest()[:16]


def outline(source: bytes) -> object:
    """The file's syntax tree as plain data, or its text if it is not valid Python."""
    tree = parse(source)
    return repr(source) if tree is None else _as_data(tree)


def parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Importing the file has shown them once.
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def _as_data(node: object) -> object:
    """Unlike `ast.dump`, this leaves out empty fields, of which each Python version adds some."""
    if isinstance(node, list):
        return [_as_data(item) for item in node if not _does_nothing(item)]
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 puts empty strings into some f-strings, where the other versions do not.
        parts = [part for part in node.values if getattr(part, "value", None) != ""]
        return ["JoinedStr", _as_data(parts)]
    if isinstance(node, ast.Constant):
        return ["Constant", ascii(node.value)]
    if isinstance(node, ast.AST):
        fields = {name: _as_data(value) for name, value in ast.iter_fields(node)}
        filled = {name: value for name, value in fields.items() if value not in (None, [])}
        return [type(node).__name__, filled]
    return node


def _does_nothing(node: object) -> bool:
    """Whether it is a docstring, or the `pass` that stands in a body without one."""
    is_literal = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_literal or isinstance(node, ast.Pass)
