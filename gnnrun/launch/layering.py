"""Which config files make up a job, where Hydra's defaults list cannot say.

A preset follows a model or dataset into the options that extend it. A recipe switches off presets
and preprocessing. A setting may be left out only if the option it was written for was replaced.
"""

from collections.abc import Iterator, Sequence

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import IConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.default_element import GroupDefault, ResultDefault
from omegaconf import DictConfig

from gnnrun.config.validation import REPLACED
from gnnrun.launch.catalog import GROUPS

PRIMARY = "gnnrun"


class LayeredLoader(ConfigLoaderImpl):
    """Hydra's plugins compose through this loader too, so every job is layered alike."""

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        # The file of each group's chosen option, as in {"model": "model/gcn"}.
        chosen = {_folder(file): _path(file) for file in defaults if file.parent == PRIMARY}
        if "experiment" in chosen:
            files = [file for file in defaults if _folder(file) != "preprocessing"]
        else:
            files = _with_preset(defaults, chosen, repo)
        replaced = self._replaced_keys(files, chosen, repo)  # First, as merging alters the files.
        config = super()._compose_config_from_defaults_list(files, repo)
        config[REPLACED] = replaced
        return config

    def _replaced_keys(
        self, files: Sequence[ResultDefault], chosen: dict[str, str], repo: IConfigRepository
    ) -> list[str]:
        """The general defaults, and the keys that a file set for an option that is not in use."""
        general = [file for file in files if _path(file) == PRIMARY]
        general_keys = self._keys(general, repo)
        expected = _options_named_in(PRIMARY, repo)
        replaced = set(general_keys)
        for file in files:
            if _folder(file) in (PRIMARY, "hydra"):
                continue
            expected |= _options_named_in(_path(file), repo)
            # A file that belongs to the chosen option cannot have been written for another.
            own_groups = ("model", "dataset") if _folder(file) == "preset" else (_folder(file),)
            keys = self._keys([file], repo)
            replaced -= keys
            for group in {key.partition(".")[0] for key in keys}.difference(own_groups):
                if group in expected and expected[group] != chosen.get(group):
                    offered = general_keys | self._keys(_with_bases(expected[group], repo), repo)
                    replaced |= {key for key in keys & offered if key.startswith(f"{group}.")}
        return sorted(replaced)

    def _keys(self, files: Sequence[ResultDefault], repo: IConfigRepository) -> set[str]:
        """The settings that the files give to groups, as in split.train."""
        keys: set[str] = set()
        for file in files:
            loaded = repo.load_config(_path(file))
            assert loaded is not None
            content = loaded.config
            if not isinstance(content, DictConfig):
                continue  # Hydra refuses it when it merges the files.
            sections = {file.package: content} if file.package else dict(content.items_ex(False))
            for group, section in sections.items():
                if group in GROUPS and isinstance(section, DictConfig):
                    keys.update(f"{group}.{key!s}" for key in section)
        return keys


def _with_preset(
    files: list[ResultDefault], chosen: dict[str, str], repo: IConfigRepository
) -> list[ResultDefault]:
    """The nearest preset goes straight after its model, so a file that extends that model wins."""
    for model in _nearest_first("model", files, chosen):
        for dataset in _nearest_first("dataset", files, chosen):
            preset = f"preset/{model}/{dataset}"
            if repo.config_exists(preset):
                after = 1 + [_path(file) for file in files].index(f"model/{model}")
                return [*files[:after], *_with_bases(preset, repo), *files[after:]]
    return files


def _nearest_first(
    group: str, files: Sequence[ResultDefault], chosen: dict[str, str]
) -> Iterator[str]:
    """The names of the chosen option, and then of those that it extends."""
    bases = [_path(file) for file in reversed(files) if _folder(file) == group]
    if group in chosen:
        for path in dict.fromkeys([chosen[group], *bases]):
            yield path.removeprefix(f"{group}/")


def _with_bases(path: str, repo: IConfigRepository) -> list[ResultDefault]:
    return create_defaults_list(repo, path, [], prepend_hydra=False, skip_missing=False).defaults


def _options_named_in(path: str, repo: IConfigRepository) -> dict[str, str]:
    """The file of each option that the defaults list of `path` chooses, by group."""
    loaded = repo.load_config(path)
    assert loaded is not None
    options = {}
    for entry in loaded.defaults_list or []:
        if isinstance(entry, GroupDefault) and entry.group and isinstance(entry.value, str):
            group = entry.group.lstrip("/")
            options[group] = f"{group}/{entry.value}"
    return options


def _path(file: ResultDefault) -> str:
    assert file.config_path is not None
    return file.config_path


def _folder(file: ResultDefault) -> str:
    return _path(file).partition("/")[0]
