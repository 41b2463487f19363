"""The `gnnrun` command: parses, dispatches, and turns our errors into one message."""

import argparse
import io
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from gnnrun import __version__
from gnnrun.errors import GnnrunError, explain, suggest

COMMANDS = ("reproduce", "resume", "report", "predict", "inspect", "list")
HELP = """\
gnnrun: node classification with graph neural networks

Train
  gnnrun                                          a generated graph; needs no network
  gnnrun model=gcn dataset=cora                   one experiment
  gnnrun model=gat dataset=citeseer runs=20       mean ± std over seeds
  gnnrun -m model=gcn,gat,sage dataset=cora,pubmed runs=10    a sweep, ending in one table
  gnnrun model=sage dataset=ogbn-arxiv sampler=neighbor sampler.fanouts=[30,30]
  gnnrun dataset=csv dataset.nodes=n.csv dataset.edges=e.csv dataset.label=topic
  gnnrun experiment=kipf2017/gcn dataset=pubmed   a paper's recipe

Commands
  gnnrun list [GROUP]                    the models, datasets, recipes and other choices
  gnnrun inspect dataset=cora            sizes, degrees, homophily, classes and the split
  gnnrun reproduce NAME [runs=N] [dataset=D]   a paper's table beside the published one
  gnnrun resume DIR                      finish a run, sweep or table
  gnnrun report DIR... [out=DIR]         HTML, Markdown, LaTeX and CSV from stored results
  gnnrun predict DIR [out=FILE]          one row per node; also embeddings=FILE, and
                                         dataset.nodes=FILE dataset.edges=FILE for a new graph

Common settings (KEY=VALUE)
  seed  runs  workers  device  data_dir  split  sampler  stopping  hydra.run.dir
  model.layers  model.hidden  model.dropout  optimizer.lr  optimizer.weight_decay  trainer.epochs

Options
  -m, --multirun          sweep over comma-separated values
  -c, --cfg [job]         print every setting of the run, and do not train
  -cd, --config-dir DIR   add your own folder of configs
  --trust-code            let resume and predict import the classes that a stored run names
  --version               print the version
  Tab completion:         eval "$(gnnrun -sc install=bash)"    (also zsh and fish)
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GnnrunError(f"{message}. Settings are written KEY=VALUE; see gnnrun --help.")


class _Terminated(KeyboardInterrupt):
    pass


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
        if arguments.command not in COMMANDS:
            hint = suggest(arguments.command, COMMANDS)
            if arguments.command in ("train", "run", "fit"):
                hint = "Training needs no command: gnnrun model=gcn dataset=cora"
            raise GnnrunError(f"{arguments.command} is neither a command nor KEY=VALUE. {hint}")
        if (arguments.multirun or arguments.cfg) and not arguments.help:
            parser.error(f"gnnrun {arguments.command} takes neither -m nor --cfg")
    return arguments


def dispatch(argv: list[str]) -> int:
    arguments = parse(argv)
    if arguments.help or arguments.version:
        print(HELP if arguments.help else f"gnnrun {__version__}\n", end="")
        return 0
    from gnnrun import commands

    if arguments.shell_completion:
        return commands.complete(arguments)
    return getattr(commands, f"{arguments.command}_command")(arguments)


def main() -> NoReturn:
    def terminate(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, terminate)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A narrow encoding must not cost a result.
    try:
        status = dispatch(sys.argv[1:])
    except KeyboardInterrupt as interrupt:
        status = 128 + (signal.SIGTERM if isinstance(interrupt, _Terminated) else signal.SIGINT)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        if (message := explain(error)) is None or os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        from gnnrun.report.console import open_console, say

        say(open_console(stderr=True), f"Error: {message}", "red")
        status = 1
    sys.exit(status)
