"""The user's config files and modules in a job's folder, with which it can be used elsewhere."""

import importlib.util
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gnnrun.config.schema import SCHEMAS
from gnnrun.files import write_atomically
from gnnrun.named_classes import search_working_folder
from gnnrun.results import sources
from gnnrun.results.records import Job

# A config folder may be a whole project, so only these parts of it are copied.
CONFIG_FOLDERS = (
    *SCHEMAS,
    *("experiment", "preset", "preprocessing", "table", "search", "space", "cluster", "auto"),
    "hydra",
)


def keep_configs(job: Job, folder: Path) -> None:
    """Merge the job's config folders into one. Of two files of one name, the first counts."""
    contents = {}
    for own in map(Path, reversed(job.config_dirs)):
        files = [path for name in CONFIG_FOLDERS for path in (own / name).rglob("*.yaml")]
        for path in [*files, *own.glob("gnnrun.yaml")]:
            contents[path.relative_to(own).as_posix()] = path.read_bytes()
    write_tree(folder / sources.OWN_CONFIGS, contents)


def config_folders(folder: Path, config_dirs: Sequence[str]) -> list[Path]:
    """The user's config folders or, if one is gone, the copy that a job under `folder` holds."""
    originals = [Path(each) for each in config_dirs]
    if all(each.is_dir() for each in originals):
        return originals
    return sorted(folder.absolute().rglob(sources.OWN_CONFIGS))[:1] or originals


def write_tree(root: Path, contents: dict[str, bytes]) -> None:
    for name, content in contents.items():
        if not (root / name).is_file() or (root / name).read_bytes() != content:
            write_atomically(root / name, content)


def copy_own_files(job: Job, original: Path, folder: Path) -> None:
    for name in (sources.OWN_CONFIGS, sources.OWN_CODE, sources.IMPORT_COPIES):
        if (original / name).is_dir():
            caches = shutil.ignore_patterns("__pycache__")
            shutil.copytree(original / name, folder / name, ignore=caches, dirs_exist_ok=True)
    if (original / sources.CLASS_COPY).exists():
        shutil.copyfile(original / sources.CLASS_COPY, folder / sources.CLASS_COPY)
        module = job.config["model"].get("_target_", "").rpartition(".")[0]
        is_own = bool(own_targets(job)) and not (folder / sources.OWN_CODE).exists()
        if is_own and not _is_found(module):
            # A run of format 1 kept only the class's file.
            content = (folder / sources.CLASS_COPY).read_bytes()
            write_tree(folder / sources.OWN_CODE, {sources.module_path(module, False): content})


def own_targets(job: Job) -> list[str]:
    """The model and dataset classes that the job names, other than PyG's."""
    targets = (job.config[group].get("_target_") for group in ("model", "dataset"))
    return [each for each in targets if each and not each.startswith("torch_geometric.")]


def fall_back_on_stored_modules(job: Job, folder: Path) -> None:
    """For a trusted job whose modules are neither installed nor in the working folder."""
    tree = folder / sources.OWN_CODE
    if tree.is_dir() and not all(map(_is_found, own_targets(job))):
        sys.path.append(str(tree.absolute()))


@contextmanager
def stored_modules(folder: Path) -> Iterator[None]:
    """While it lasts, a trusted job's stored modules replace any others of the same names."""
    tree = (folder / sources.OWN_CODE).absolute()
    packages = {path.relative_to(tree).parts[0].removesuffix(".py") for path in tree.rglob("*.py")}

    def imported() -> list[str]:
        return [name for name in sys.modules if name.partition(".")[0] in packages]

    set_aside = {name: sys.modules.pop(name) for name in imported()}
    sys.path.insert(0, str(tree))
    try:
        yield
    finally:
        sys.path.remove(str(tree))
        for name in imported():
            del sys.modules[name]
        sys.modules.update(set_aside)


def _is_found(name: str) -> bool:
    """Whether the package of a dotted name can be imported. Looking for it runs nothing."""
    search_working_folder()
    package = name.partition(".")[0]
    return package in sys.modules or importlib.util.find_spec(package) is not None
