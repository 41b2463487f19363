"""The parts of an override, which is written KEY=VALUE."""

from collections.abc import Sequence


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def value_of(key: str, overrides: Sequence[str]) -> str | None:
    """The last value that the overrides give to `key`, which is the one that counts."""
    values = [override.partition("=")[2] for override in overrides if key_of(override) == key]
    return values[-1] if values else None
