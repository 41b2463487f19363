"""The functions that config files may call, as in ${file_name:nodes}."""

from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, ListConfig, OmegaConf

from gnnrun.machine import default_folder


def register_resolvers() -> None:
    def sampled_hops(default: int, _root_: DictConfig) -> int:
        fanouts = _root_.sampler.get("fanouts")
        return len(fanouts) if isinstance(fanouts, ListConfig) and fanouts else default

    def from_key(transform: Any) -> Any:
        # Passing the key's name keeps a missing value from failing here, ahead of validation.
        return lambda key, _parent_: transform(str(_parent_.get(key, "")))

    resolvers = {
        "default_folder": default_folder,
        "sampled_hops": sampled_hops,
        "file_name": from_key(lambda path: Path(path).name.partition(".")[0]),
        "class_name": from_key(lambda target: target.rpartition(".")[2]),
    }
    for name, resolver in resolvers.items():
        OmegaConf.register_new_resolver(name, cast(Any, resolver), replace=True)
