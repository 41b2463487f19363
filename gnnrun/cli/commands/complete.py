"""Tab completion: Hydra's shell scripts, with our own answers."""

import contextlib
import os
import re
import shlex
from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from gnnrun.cli.parsing import COMMANDS
from gnnrun.compose.catalog import GROUPS, Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.config.validation import REPLACED
from gnnrun.errors import GnnrunError


def run(arguments: Namespace) -> int:
    words = arguments.words
    if not any(word.startswith("query=") for word in words):
        Composer(Catalog()).print_completion_script(words)
        return 0
    with contextlib.suppress(GnnrunError, ValueError):  # A half-typed line has no completions.
        print("\n".join(_candidates(os.environ.get("COMP_LINE", ""))))
    return 0


def _candidates(line: str) -> list[str]:
    words = shlex.split(line)[1:]
    if line.endswith(" "):
        words.append("")  # A new word, of which nothing is typed yet.
    *earlier, word = words
    flags = ("-cd", "--config-dir")
    catalog = Catalog([Path(folder) for flag, folder in pairwise(earlier) if flag in flags])
    key, equals, value = word.partition("=")
    if earlier == ["reproduce"]:
        return [name for name in catalog.options("table") if name.startswith(word)]
    if earlier[:1] in (["resume"], ["rerun"], ["report"], ["predict"]):
        return []  # The shell then offers file names.
    if equals and key in GROUPS:
        listed, comma, partial = value.rpartition(",")
        return [
            f"{key}={listed}{comma}{name}"
            for name in catalog.options(key)
            if name.startswith(partial)
        ]

    names = _keys(catalog, [each for each in earlier if "=" in each and "," not in each])
    if not earlier:
        names += COMMANDS
    if "." not in word:  # A group's own keys are offered once its dot is typed.
        names = [re.sub(r"\..*", ".", name) for name in names]
    return sorted({name for name in names if name.startswith(word)})


def _keys(catalog: Catalog, overrides: Sequence[str]) -> list[str]:
    keys = [f"{group}=" for group in GROUPS] + ["hydra.run.dir=", "hydra.sweep.dir="]
    for key, value in Composer(catalog).compose(quote_text(overrides)).settings.items():
        if isinstance(value, dict):
            keys += [f"{key}.{name}=" for name in value]
        elif key != REPLACED:
            keys.append(f"{key}=")
    return keys
