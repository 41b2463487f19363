"""Plain dictionaries of settings -> the typed `Config`, or one message saying what is wrong."""

import dataclasses
import importlib.util
from collections.abc import Collection, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from gnnrun.config.automatic import with_dropout, with_scoring
from gnnrun.config.datasets import (
    LINKED,
    TFIDF,
    BenchmarkDataset,
    Dataset,
    OwnDataset,
    TableDataset,
)
from gnnrun.config.schema import SCHEMAS, Config, Session
from gnnrun.config.splits import Split, TimeSplit, TorchSplit
from gnnrun.config.training import (
    ClusterSettings,
    MiniBatchSettings,
    NeighborSettings,
    PlateauSettings,
    TrainerSettings,
)
from gnnrun.errors import GnnrunError, suggest

Settings = dict[str, Any]
# Composition lists here the keys that were set for other options than the chosen ones.
REPLACED = "_replaced"
UNSET = "???"  # How a config file marks a value that the user must give.
_PLAIN_TYPES = {bool: "true or false", str: "text", Path: "a path", NoneType: "null"}


def parse_config(settings: Settings, typed: Collection[str] = ()) -> Config:
    """`typed` holds the keys given on the command line."""
    session = parse_session(settings)
    trainer = parse_fields(TrainerSettings, _section(settings, "trainer"), "trainer.")
    groups = {group: parse_group(group, settings, typed) for group in SCHEMAS}
    groups["dataset"] = link_dataset(groups["dataset"], groups["split"], session)
    config = Config(**vars(session), **groups, trainer=trainer)
    _check_combination(config)
    if isinstance(config.dataset, OwnDataset):  # Its scoring depends on its labels.
        return config
    if isinstance(config.dataset, BenchmarkDataset):
        metric = config.dataset.metric
        return with_scoring(config, metric, f"val_{metric}", calibrates=False)
    return with_scoring(config, "acc", "val_loss", calibrates=False)


def link_dataset(dataset: Dataset, split: Split, session: Session) -> Dataset:
    """Give the dataset those settings of other groups that reading its files depends on."""
    if isinstance(dataset, TableDataset) and dataset.text != TFIDF:
        dataset = dataclasses.replace(
            dataset, text_cache=session.cache_dir, text_device=session.device
        )
    if isinstance(dataset, BenchmarkDataset) and isinstance(split, TorchSplit):
        if split.seed != split.PAPERS_SEED:
            raise GnnrunError(
                f"The splits of Luo et al. on {dataset.name} are stored, so split.seed has no "
                "effect. Remove it, or choose split=ratio."
            )
        return dataclasses.replace(dataset, for_luo2024=True)
    if not isinstance(split, TimeSplit):
        return dataset
    if not isinstance(dataset, TableDataset):
        raise GnnrunError(
            f"split=time reads a column of a node table, and {dataset.name} has no such table. "
            "Use dataset=csv, or another split."
        )
    if dataset.split not in (None, "none"):
        raise GnnrunError(f"dataset.split={dataset.split} and split=time disagree. Remove one.")
    return dataclasses.replace(dataset, time_split=split)


def parse_session(settings: Settings) -> Session:
    if settings.get("experiment"):  # Where Hydra puts a recipe that lacks the header.
        raise GnnrunError("The recipe would have no effect. Start it with: # @package _global_")
    sections = (*SCHEMAS, "trainer")
    known = [*_fields(Session), *sections, "experiment"]
    for key in settings:
        if key not in known and key != REPLACED:
            nested = [f"{name}.{key}" for name in sections if key in _section(settings, name)]
            hint = f"Did you mean {nested[0]}?" if nested else suggest(key, known)
            raise GnnrunError(f"There is no setting or group {key}. {hint}")
    values = {key: value for key, value in settings.items() if key in _fields(Session)}
    return parse_fields(Session, values, "")


def parse_group(group: str, settings: Settings, typed: Collection[str] = ()) -> Any:
    values = dict(_section(settings, group))
    if group == "model":  # A job on a user's graph takes its own task's once that is known.
        values = with_dropout(values, "classification")
    selector = "reader" if group == "dataset" else "name"
    choice = str(values.get(selector))
    schemas = SCHEMAS[group]
    if choice not in schemas:
        raise GnnrunError(f"There is no {group}.{selector} {choice}. {suggest(choice, schemas)}")
    schema = schemas[choice]
    known = _fields(schema)
    for key in [key for key in values if key not in known]:
        owners = [name for name, other in schemas.items() if key in _fields(other)]
        is_typed = f"{group}.{key}" in typed
        is_for_replaced_option = f"{group}.{key}" in settings.get(REPLACED, ())
        if owners and is_for_replaced_option and not is_typed:
            del values[key]
        elif "arguments" in known:  # The option names a class, which is given any other key.
            values["arguments"] = {**values.get("arguments", {}), key: values.pop(key)}
        elif owners:
            where = "" if is_typed else " from the recipe or config file that sets it"
            how = "" if is_typed else f" A recipe does so with: override /{group}: NAME"
            raise GnnrunError(
                f"{group}.{key} is not a setting of {group}={choice}. Remove it{where}, or choose "
                f"{group}={' or '.join(owners)}.{how}"
            )
    return parse_fields(schema, values, f"{group}.")


def parse_fields(schema: type, values: Mapping[str, Any], prefix: str) -> Any:
    fields = _fields(schema)
    if unknown := [f"{prefix}{key}" for key in values if key not in fields]:
        hint = suggest(unknown[0], [prefix + name for name in fields])
        raise GnnrunError(f"There is no setting {unknown[0]}. {hint}")
    parsed = {}
    for key, field in fields.items():
        if values.get(key, UNSET) != UNSET:
            parsed[key] = _convert(values[key], field.type, prefix + key)
        elif not _has_default(field):
            raise GnnrunError(f"{prefix}{key} is required. Add {prefix}{key}=... to the command.")
    return schema(**parsed)


def to_settings(config: Config) -> Settings:
    """The inverse of `parse_config`, with absolute paths."""
    settings = msgspec.to_builtins(dataclasses.asdict(config), enc_hook=str)
    settings["dataset"] = {key: settings["dataset"][key] for key in _fields(type(config.dataset))}
    return settings


def _section(settings: Settings, name: str) -> Settings:
    section = settings.get(name)
    if not isinstance(section, dict):
        raise GnnrunError(
            f"{name} holds several settings. Set one of them, as in {name}.KEY=VALUE."
        )
    return section


def _fields(schema: type) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(schema) if field.metadata != LINKED}


def _has_default(field: dataclasses.Field[Any]) -> bool:
    missing = dataclasses.MISSING
    return field.default is not missing or field.default_factory is not missing


def _convert(value: Any, annotation: Any, key: str) -> Any:
    for alternative in _alternatives(annotation):
        try:
            if alternative is Path:
                return Path(msgspec.convert(value, str)).expanduser().absolute()
            if alternative is str and type(value) is int:
                return str(value)
            return msgspec.convert(value, alternative, strict=False)  # So that 1e6 is a count.
        except msgspec.ValidationError:
            continue
    hint = suggest(value, get_args(annotation), "") if get_origin(annotation) is Literal else ""
    raise GnnrunError(f"{key} must be {_describe(annotation)}, not {value!r}. {hint}".rstrip())


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _describe(annotation: Any) -> str:
    origin = get_origin(annotation)
    args = get_args(annotation)
    if origin in (Union, UnionType):
        return ", or ".join(map(_describe, args))
    if origin is Annotated:
        return args[1].description or _describe(args[0])
    if origin is Literal:
        return " or ".join(args)
    if origin is list:
        return f"a [list] in which each item is {_describe(args[0])}"
    return _PLAIN_TYPES.get(annotation, "a mapping")


def _check_combination(config: Config) -> None:
    model = config.model
    sampler = config.sampler
    if isinstance(sampler, MiniBatchSettings) and (not model.trains or model.hops == 0):
        reason = "reads no neighbours" if model.trains else "does not train a network"
        raise GnnrunError(
            f"model={model.name} {reason}, so there is nothing to sample. Use sampler=full."
        )
    if isinstance(sampler, NeighborSettings):
        sampler.per_hop(model.hops)
    if isinstance(sampler, ClusterSettings) and not importlib.util.find_spec("pymetis"):
        raise GnnrunError(
            "sampler=cluster needs pymetis, which has no ready build for this platform. With a C++ "
            "compiler: pip install pymetis. Or use sampler=saint."
        )
    scheduler = config.scheduler
    if isinstance(scheduler, PlateauSettings) and scheduler.min_lr > config.optimizer.lr:
        raise GnnrunError("scheduler.min_lr is above optimizer.lr. Lower it.")
    if config.logger.name == "tensorboard" and not importlib.util.find_spec("tensorboard"):
        raise GnnrunError("logger=tensorboard needs TensorBoard: pip install tensorboard")
