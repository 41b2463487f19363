"""Settings as Python values -> overrides that Hydra's grammar takes."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from gnnrun.compose.catalog import GROUPS
from gnnrun.compose.overrides import COLUMN_KEYS, TEXT_LIST_KEYS, quote_exactly, quote_text
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError

NAME_KEYS = ("split.column", *(f"dataset.{key}" for key in (*COLUMN_KEYS, "label_separator")))


class Quoted(str):
    """An override whose value is quoted already."""


def to_words(item: str | Iterable[Any] | Mapping[str, Any]) -> list[str]:
    if isinstance(item, str):
        return [item]
    if isinstance(item, Mapping):
        return [_word(str(key), value) for key, value in item.items()]
    words = list(item)
    for word in words:
        if not isinstance(word, str):
            raise GnnrunError(f"{word!r} is not a setting. Write KEY=VALUE, or give a dictionary.")
    return words


def quoted(words: list[str]) -> list[str]:
    pairs = zip(words, quote_text(words), strict=True)
    return [str(word) if isinstance(word, Quoted) else safe for word, safe in pairs]


def _word(key: str, value: Any) -> str:
    name = key_of(key)
    if callable(value):
        raise GnnrunError(
            f'{key} takes text. Name a class of your own, as in "model=pyg", '
            '"model._target_=module.Class".'
        )
    if key in GROUPS and not isinstance(value, str | None):
        raise GnnrunError(
            f'{key} takes the name of one option. Give its settings as "{key}.KEY", and call '
            "run once for each option."
        )
    if value is None:
        return f"{key}=null"
    if getattr(value, "ndim", 0) > 1:
        raise GnnrunError(
            f"{key} cannot be a {type(value).__name__}. Give tables as nodes= and edges=, and a "
            "matrix as the path of a .npy file."
        )
    if isinstance(value, os.PathLike):
        return f"{key}={os.fspath(value)}"
    is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    if is_several and name in (*TEXT_LIST_KEYS, "dataset.label"):
        return Quoted(f"{key}=[{','.join(map(_name, value))}]")
    if name in NAME_KEYS:
        return Quoted(f"{key}={_name(value)}")
    if is_several:
        return f"{key}={[item.item() if hasattr(item, 'item') else item for item in value]}"
    return f"{key}={value}"


def _name(name: object) -> str:
    from gnnrun.data.tables.frames import as_text  # Loads pandas.

    return quote_exactly(as_text(name))
