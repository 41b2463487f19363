"""Tab completion: Hydra's, with our commands added and our internal groups left out."""

import contextlib
import io
import os
import shlex
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from gnnrun.cli import COMMANDS
from gnnrun.errors import GnnrunError
from gnnrun.launch.catalog import GROUPS, Catalog
from gnnrun.launch.compose import PRIMARY, Composer, translated_errors

INTERNAL = ("hydra", "preset", "space", "table", "recipe")


def shell_completion(words: Sequence[str]) -> None:
    if not any(word.startswith("query=") for word in words):
        with translated_errors():
            Composer(Catalog()).hydra.shell_completion(PRIMARY, list(words))
        return
    with contextlib.suppress(GnnrunError, ValueError):  # A half-typed line has no completions.
        print("\n".join(_candidates(os.environ.get("COMP_LINE", ""))))


def _candidates(line: str) -> list[str]:
    _, *earlier, word = shlex.split(line) + [""] * line.endswith(" ")
    flags = ("-cd", "--config-dir")
    catalog = Catalog([Path(b) for a, b in pairwise(earlier) if a in flags])
    key, equals, value = word.partition("=")
    if earlier == ["reproduce"]:
        return [name for name in catalog.options("table") if name.startswith(word)]
    if earlier[:1] in (["resume"], ["report"], ["predict"]):
        return []  # The shell then offers file names.
    if equals and key in GROUPS:
        listed, comma, partial = value.rpartition(",")
        return [
            f"{key}={listed}{comma}{name}"
            for name in catalog.options(key)
            if name.startswith(partial)
        ]

    os.environ["COMP_LINE"] = " ".join(
        ["gnnrun", *(w for w in earlier if "=" in w and "," not in w), word]
    )
    with contextlib.redirect_stdout(io.StringIO()) as answer, translated_errors():
        Composer(catalog).hydra.shell_completion(PRIMARY, ["query=bash"])
    keys = [each for each in answer.getvalue().split() if not each.startswith(INTERNAL)]
    return keys + [name for name in COMMANDS if not earlier and name.startswith(word)]
