"""The config folders and the options in them. Imports nothing slow."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnrun.errors import GnnrunError, suggest

GROUPS = (
    "dataset", "model", "split", "sampler", "optimizer", "scheduler", "stopping",
    "postprocess", "logger", "experiment", "search", "cluster",
)  # fmt: skip


@dataclass(frozen=True)
class Catalog:
    """A user's own folders come first, so a file of theirs replaces ours of the same name."""

    own_folders: Sequence[Path] = ()

    def __post_init__(self) -> None:
        for folder in self.own_folders:
            if not folder.is_dir():
                raise GnnrunError(f"The config folder {folder} does not exist. Check --config-dir.")

    @property
    def folders(self) -> list[Path]:
        package = Path(__file__).parents[1]
        shipped = package / "configs"  # In a wheel; a checkout has it beside the package.
        return [*self.own_folders, shipped if shipped.is_dir() else package.parent / "configs"]

    def options(self, group: str) -> dict[str, Path]:
        found = {}
        for folder in reversed(self.folders):
            for path in (folder / group).rglob("[!_]*.yaml"):  # A _file is only for extending.
                name = path.relative_to(folder / group).as_posix().removesuffix(".yaml")
                found[name] = path
        return dict(sorted(found.items()))

    def find(self, group: str, option: str) -> Path:
        options = self.options(group)
        if option not in options:
            listed = f"Choose from: {', '.join(options)}; or add your own with --config-dir DIR."
            raise GnnrunError(f"There is no {group} {option}. {suggest(option, options, listed)}")
        return options[option]


def description_of(path: Path) -> str:
    """A config file's first comment line."""
    for line in path.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            break
        if "@package" not in line:
            return line[1:].strip()
    return ""
