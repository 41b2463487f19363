"""Names for the rows and columns of a table, with as much detail as tells them apart."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gnnrun.report.wording import dataset_name, setting_text
from gnnrun.results import identity, sources
from gnnrun.results.records import Result

# A row's or column's name stands for these, so they are not listed again beside it.
NAMING_KEYS = ("model", "model._target_", "experiment", "dataset", "dataset.name")
BOOLEANS = {"True": "true", "False": "false"}  # Hydra capitalises those that it sweeps over.


class RowNames:
    """Calls a job by its paper's row, its recipe or its model. Where the report has several
    classes under that name, or several versions of a class, it also says which."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.classes_by_name: dict[str, set[str]] = defaultdict(set)
        self.edited = edited_classes(results)
        for result in results:
            self.classes_by_name[_short_name(result)].add(target_of(result))

    def __call__(self, result: Result) -> str:
        name = self.without_code(result)
        if target_of(result) in self.edited:
            name += f" (code {result.code[:6] or 'unknown'})"
        return name

    def without_code(self, result: Result) -> str:
        name = _short_name(result)
        target = target_of(result)
        if not target or len(self.classes_by_name[name]) <= 1:
            return name
        return target if target.endswith(f".{name}") else f"{name} ({target})"


def target_of(result: Result) -> str:
    """The class that the job names, if it names one."""
    return identity.method_settings(result).get("model._target_", "")


def edited_classes(results: Sequence[Result]) -> list[str]:
    """The classes that the results have in more than one version."""
    codes = defaultdict(set)
    for result in results:
        codes[target_of(result)].add(result.code)
    return [target for target, versions in codes.items() if len(versions) > 1]


def column_names(
    firsts: Sequence[Result], typed_keys: Sequence[str], is_only_dataset: bool
) -> list[str]:
    """A name for each benchmark on one dataset, given one result from each."""
    resolved = differing([identity.benchmark_settings(first) for first in firsts])
    targets = [identity.typed_settings(first).get("dataset.label", "") for first in firsts]
    details = [
        targets,
        [_listed(typed_values(first, typed_keys)) for first in firsts],
        [first.data.split if first.data else "" for first in firsts],
        [_listed(settings) for settings in resolved],
        [f"data {first.data.fingerprint[:6]}" if first.data else "" for first in firsts],
        [first.folder for first in firsts],
    ]
    names = [dataset_name(first) for first in firsts]
    if is_only_dataset and all(targets) and len(set(targets)) > 1:
        names = targets  # What is predicted says enough.
    for extras in details:
        pairs = list(zip(names, extras, strict=True))
        tells_more_apart = len(set(pairs)) > len(set(names))
        if tells_more_apart:
            names = [f"{name}, {extra}" if extra else name for name, extra in pairs]
    return names


def varying_keys(results: Sequence[Result], wanted: Callable[[str], bool]) -> list[str]:
    """The wanted keys that affect numbers, and that the jobs' commands do not all set alike."""
    typed = [typed_values(result, list(identity.typed_settings(result))) for result in results]
    keys = dict.fromkeys(key for each in typed for key in each if key not in NAMING_KEYS)
    deciding = [key for key in keys if identity.affects_numbers(key) and wanted(key)]
    return [key for key in deciding if len({each.get(key) for each in typed}) > 1]


def typed_values(result: Result, keys: Sequence[str]) -> dict[str, str]:
    """Tuned settings are left out, so that a tuned model has one row across datasets."""
    typed = identity.typed_settings(result)
    tuned = result.tuning.space if result.tuning else {}
    shown = [key for key in keys if key in typed and key not in tuned]
    return {key: BOOLEANS.get(typed[key], typed[key]) for key in shown}


def differing(settings: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """From each set of settings, those that all the sets have but do not agree on."""
    shared = [key for key in settings[0] if all(key in each for each in settings)]
    keys = [key for key in shared if any(each[key] != settings[0][key] for each in settings)]
    return [{key: setting_text(each[key]) for key in keys} for each in settings]


def edited_keys(results: Sequence[Result]) -> list[str]:
    """The settings that no command gave, and that differ because the user's config files did.
    Under the same files, such a setting only follows one that was given."""
    typed = {key for result in results for key in identity.typed_settings(result)}
    typed -= set(NAMING_KEYS)
    settings = [identity.method_settings(result) for result in results]
    keys = [
        key
        for key in dict.fromkeys(key for each in settings for key in each)
        if typed.isdisjoint([key, key.partition(".")[0]])
        and any(each.get(key) != settings[0].get(key) for each in settings)
    ]
    return keys if keys and len(set(map(_own_configs, results))) > 1 else []


def _own_configs(result: Result) -> frozenset[tuple[Path, bytes]]:
    tree = Path(result.folder, sources.OWN_CONFIGS)
    return frozenset((path.relative_to(tree), path.read_bytes()) for path in tree.rglob("*.yaml"))


def _short_name(result: Result) -> str:
    if result.cell:
        return result.cell.row
    recipe = identity.typed_settings(result).get("experiment", "null")
    if recipe != "null":
        return recipe
    if result.model == "pyg":  # A job that is valid is already named after its class.
        return target_of(result).rpartition(".")[2] or result.model
    return result.model


def _listed(settings: Mapping[str, str]) -> str:
    """The settings as KEY=VALUE, except the label and the split, which a name gives in words."""
    in_words = ("split", "dataset.label")
    listed = (key for key in settings if not key.startswith(in_words) or key == "split.seed")
    return " ".join(f"{key}={settings[key]}" for key in listed)
