"""The command line -> a command, its options and its words."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

from gnnrun.errors import GnnrunError, suggest

COMMANDS = ("auto", "tune", "reproduce", "resume", "rerun", "report", "predict", "inspect", "list")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GnnrunError(f"{message}. Settings are written KEY=VALUE; see gnnrun --help.")


def parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", action="store_true")
    parser.add_argument("-cd", "--config-dir", action="append", type=Path, default=[])
    parser.add_argument("-sc", "--shell-completion", action="store_true")
    parser.add_argument("--trust-code", action="store_true")
    arguments = parser.parse_intermixed_args(argv)
    if arguments.cfg and "job" in arguments.words:  # Hydra spells it `--cfg job`.
        arguments.words.remove("job")
    arguments.command = "train"
    if arguments.words and not any(sign in arguments.words[0] for sign in "=~"):
        arguments.command = arguments.words.pop(0)
        _require_command(arguments.command)
        if (arguments.multirun or arguments.cfg) and not arguments.help:
            parser.error(f"gnnrun {arguments.command} takes neither -m nor --cfg")
    return arguments


def _require_command(word: str) -> None:
    if word in COMMANDS:
        return
    if word in ("train", "run", "fit"):
        hint = "Training needs no command: gnnrun model=gcn dataset=cora"
    else:
        hint = suggest(word, COMMANDS)
    raise GnnrunError(f"{word} is neither a command nor KEY=VALUE. {hint}")


def folders_and_settings(
    arguments: argparse.Namespace, keys: Collection[str], several: bool
) -> tuple[list[Path], dict[str, str]]:
    """Sort a command's words into folders of results and KEY=VALUE settings of the given `keys`."""
    folders = []
    settings = {}
    for word in arguments.words:
        key, equals, value = word.partition("=")
        if not equals or Path(word).exists():
            folders.append(Path(word))
        elif key in keys:
            settings[key] = value
        else:
            raise GnnrunError(f"gnnrun {arguments.command} takes {', '.join(keys)}; not {key}.")
    if not folders or (len(folders) > 1 and not several):
        usage = f"gnnrun {arguments.command} DIR [{next(iter(keys))}=...]"
        raise GnnrunError(f"Give {'a' if several else 'one'} folder of results: {usage}")
    return folders, settings
