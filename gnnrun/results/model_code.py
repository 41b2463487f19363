"""Keeping a copy of a user's model code with each job, and checking that it stays the same."""

import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gnnrun.config.schema import Config
from gnnrun.errors import GnnrunError
from gnnrun.files import write_atomically
from gnnrun.named_classes import import_target
from gnnrun.results import sources
from gnnrun.results.local_modules import is_installed, local_modules
from gnnrun.results.own_files import write_tree


@dataclass(frozen=True)
class _Code:
    """The code behind a class. The keys are the names of the copies in a job's folder."""

    files: dict[str, Path]
    contents: dict[str, bytes]
    fingerprint: str
    importable: dict[str, bytes]  # Those that are not installed, by the paths that Python expects.


def keep_code(config: Config, folder: Path) -> str:
    """Copy the model's files into the job's folder, and return their fingerprint. If the job has
    begun, they must match its copies. The fingerprint is empty for our models and PyG's."""
    code = _code_of(config)
    if code is None:
        return ""
    require_same_code(config, folder)
    for copy, content in code.contents.items():
        if not (folder / copy).exists():
            write_atomically(folder / copy, content)
    return code.fingerprint


def keep_modules(config: Config, folder: Path) -> None:
    """Store the local modules of the model and the dataset so that they can be imported again."""
    for group in ("model", "dataset"):
        if code := _code_of(config, group):
            write_tree(folder / sources.OWN_CODE, code.importable)


def code_fingerprint(config: Config) -> str:
    """What `keep_code` would return."""
    code = _code_of(config)
    return code.fingerprint if code else ""


def require_same_code(config: Config, folder: Path) -> None:
    """Refuse edited code, in which the stored weights could load and yet predict differently."""
    code = _code_of(config)
    if code is None:
        return
    for name, file in code.files.items():
        copy = folder / name
        content = file.read_bytes()
        if copy.exists() and _differ(content, copy.read_bytes()):
            raise GnnrunError(
                f"{file} has changed since this run began. Restore it from {copy} or, if the "
                "change leaves the model the same, delete that copy."
            )
        # This process would run the old code, and a new worker process the new.
        if _differ(content, code.contents[name]):
            raise GnnrunError(
                f"{file} has changed since it was imported. Restore it, or start again in a new "
                "process. In Python, you can instead reload it and then the model's module."
            )


def _differ(first: bytes, second: bytes) -> bool:
    return first != second and sources.outline(first) != sources.outline(second)


def _code_of(config: Config, group: str = "model") -> _Code | None:
    """None for our models and PyG's, whose versions are stored."""
    target = getattr(getattr(config, group), "_target_", None)
    if target is None or target.startswith("torch_geometric."):
        return None
    return _imported_code(import_target(target, group), target.rpartition(".")[0])


@cache
def _imported_code(model_class: type, named_module: str) -> _Code:
    """The files as they were when this process first met the class. Reloading makes a new class."""
    home = model_class.__module__
    modules = local_modules([named_module, home])
    files = {
        sources.CLASS_COPY if module == home else sources.module_copy(module): file
        for module, file in modules.items()
    }
    contents = {copy: file.read_bytes() for copy, file in files.items()}
    importable = {
        sources.module_path(module, file.stem == "__init__"): file.read_bytes()
        for module, file in modules.items()
        if module != "__main__" and not is_installed(file)
    }
    if not files:  # A notebook's class has no file, so it is only known to equal itself.
        return _Code(files, contents, uuid.uuid4().hex[:16], importable)
    return _Code(files, contents, sources.fingerprint(contents), importable)
