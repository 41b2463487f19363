"""The Python interface."""

from typing import Any

from gnnrun.results.records import Result


def run(*overrides: str) -> Result:
    raise NotImplementedError
