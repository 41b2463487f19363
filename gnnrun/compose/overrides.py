"""Overrides as people type them in a shell -> overrides that Hydra's grammar takes."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from gnnrun.config.keys import key_of, value_of
from gnnrun.errors import GnnrunError
from gnnrun.results.identity import is_launch_key

COLUMN_KEYS = ("label", "id", "source", "target", "weight", "split", "name")
TEXT_KEYS = {
    *(f"dataset.{key}" for key in (*COLUMN_KEYS, "nodes", "edges", "features", "path", "root")),
    "dataset.separator",
    "dataset.label_separator",
    "dataset.text",
    "split.column",
    *("data_dir", "cache_dir", "hydra.run.dir", "hydra.sweep.dir"),
}
COLUMN_LIST_KEYS = ("ignore", "keep", "categorical", "sets", "vectors", "unlabelled")
TEXT_LIST_KEYS = tuple(f"dataset.{key}" for key in COLUMN_LIST_KEYS)
# An item in quotes may hold commas.
LIST_ITEM = re.compile(r"""\s*(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")\s*(?=,|$)|[^,]+""")
HONOURED_HYDRA_KEYS = re.compile(r"hydra[./](run|sweep|sweeper|launcher|searchpath)\b")
# Hydra's own spellings get our ready configs.
ALIASES = {
    "hydra/sweeper=optuna": "search=optuna",
    "hydra/launcher=joblib": "cluster=joblib",
    "hydra/launcher=submitit_local": "cluster=local",
    "hydra/launcher=submitit_slurm": "cluster=slurm",
}


def quote_text(overrides: Sequence[str], sweep: bool = False) -> list[str]:
    """Quote paths and column names, so that `~from` and `nodes (1).csv` work as typed."""
    is_demo = value_of("dataset", overrides) in (None, "demo")  # Its nodes and features are counts.
    text_keys = TEXT_KEYS - {"dataset.nodes", "dataset.features"} if is_demo else TEXT_KEYS
    quoted = []
    for override in overrides:
        key, equals, value = ALIASES.get(override, override).partition("=")
        name = key_of(key)
        if not equals and not key.startswith("~"):
            raise GnnrunError(
                f"{override} is not a setting. Write KEY=VALUE, or see gnnrun --help."
            )
        if name.startswith("hydra") and not HONOURED_HYDRA_KEYS.match(name):
            raise GnnrunError(
                f"{name} would have no effect. Of Hydra's own settings, gnnrun takes hydra.run, "
                "hydra.sweep, hydra.searchpath, and those of the sweeper and launcher."
            )
        is_list = name == "dataset.label" and re.fullmatch(r"\[([^\]]*|'.*')\]", value)
        if is_list or (name in TEXT_LIST_KEYS and value != "null"):
            value = _quote_list(value)
        elif name in text_keys and equals:
            if sweep and _lists_several(name, value):
                value = ",".join(_quote(item) for item in value.split(","))
            else:
                value = _quote(value)
        quoted.append(key + equals + value)
    return quoted


def quote_exactly(text: str) -> str:
    """A value that stands for `text` itself, even if that is `null` or holds quotes or `${`."""
    escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(escaped, Quote.single).with_quotes()


def for_hydra(overrides: Sequence[str], groups: Collection[str]) -> list[str]:
    """Have Hydra accept every key, so that our own validation can name the nearest right one."""
    forced = []
    for override in overrides:
        key = key_of(override)
        if key in groups and override.startswith("+"):
            override = override.lstrip("+")  # `+experiment=...`, as other Hydra programs want it.
        elif not (key in groups or key.startswith("hydra") or override.startswith("~")):
            override = f"++{override.lstrip('+')}"
        forced.append(override)
    return forced


def as_typed(overrides: Sequence[str]) -> list[str]:
    """The overrides of one job, spelled as a user would, without those that only launched it."""
    kept = [each.lstrip("+") for each in overrides if not is_launch_key(key_of(each))]
    kept = [re.sub(r"(?<=[\[,])'([^\W\d][\w.]*)'(?=[,\]])", r"\1", each) for each in kept]
    return [re.sub(r"^([\w.]+)='([^'\\,]*)'$", _unquote_text, each) for each in kept]


def _lists_several(key: str, value: str) -> bool:
    """Whether a sweep should split the value at commas, which a separator or a path may hold."""
    return key.startswith("dataset.") and value != "," and not Path(value).exists()


def _quote_list(value: str) -> str:
    inner = value.removeprefix("[").removesuffix("]")
    items = [item.strip() for item in LIST_ITEM.findall(inner)]
    quoted = ",".join(_quote(item) for item in items if item)
    return f"[{quoted}]"


def _unquote_text(match: re.Match[str]) -> str:
    needs_quotes = match[2] == "null" or match[2].startswith("[")
    return f"{match[1]}={match[2]}" if match[1] in TEXT_KEYS and not needs_quotes else match[0]


def _quote(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    if value == "null" or is_quoted:
        return value
    return QuotedString(value, Quote.single).with_quotes()
