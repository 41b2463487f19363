"""The functions that config files may call, as in ${file_name:nodes}."""

from pathlib import Path

from omegaconf import DictConfig, ListConfig, OmegaConf

from gnnrun.machine import default_folder


def register_resolvers() -> None:
    OmegaConf.register_new_resolver("default_folder", default_folder, replace=True)
    OmegaConf.register_new_resolver("sampled_hops", _sampled_hops, replace=True)
    OmegaConf.register_new_resolver("file_name", _file_name, replace=True)
    OmegaConf.register_new_resolver("class_name", _class_name, replace=True)


def _sampled_hops(default: int, _root_: DictConfig) -> int:
    fanouts = _root_.sampler.get("fanouts")
    return len(fanouts) if isinstance(fanouts, ListConfig) and fanouts else default


# These two take the name of a key and not its value, so that a missing value does not fail here,
# before validation can explain it.
def _file_name(key: str, _parent_: DictConfig) -> str:
    path = Path(str(_parent_.get(key, "")))
    return path.name.partition(".")[0]


def _class_name(key: str, _parent_: DictConfig) -> str:
    target = str(_parent_.get(key, ""))
    return target.rpartition(".")[2]
