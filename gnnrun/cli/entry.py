"""The `gnnrun` command: parses, dispatches, and turns our errors into one message."""

import importlib
import io
import os
import signal
import sys
from typing import NoReturn

from gnnrun.cli.parsing import parse
from gnnrun.errors import explain
from gnnrun.version import __version__

HELP = """\
gnnrun: node prediction with graph neural networks

Train
  gnnrun                                          a generated graph; needs no network
  gnnrun model=gcn dataset=cora                   one experiment
  gnnrun model=gat dataset=citeseer runs=20       mean ± std over seeds
  gnnrun -m model=gcn,gat,sage dataset=cora,pubmed runs=10    a sweep, ending in one table
  gnnrun model=sage dataset=ogbn-arxiv sampler=neighbor sampler.fanouts=[30,30]
  gnnrun dataset=csv dataset.nodes=n.csv dataset.edges=e.csv dataset.label=topic
  gnnrun experiment=kipf2017/gcn dataset=pubmed   a paper's recipe

Commands
  gnnrun auto dataset=... budget=120     the best model for a graph, in that many seconds
  gnnrun tune model=A,B dataset=C,D trials=30 runs=10   equal searches, and a table of the winners
  gnnrun list [GROUP]                    the models, datasets, recipes and other choices
  gnnrun inspect dataset=cora            sizes, degrees, homophily, classes and the split
  gnnrun reproduce NAME [runs=N] [dataset=D]   a paper's table beside the published one
  gnnrun resume DIR                      finish a run, sweep or table
  gnnrun rerun DIR [out=DIR]             train it again, and say whether the numbers agree
  gnnrun report DIR... [out=DIR]         HTML, Markdown, LaTeX and CSV from stored results;
                                         also metric=NAME, table=ablation, show=parameters,time,
                                         "rows=mlp: MLP, gcn: GCN", datasets=, caption=, label=
  gnnrun predict DIR [out=FILE]          one row per node; also embeddings=FILE, and
                                         new_nodes=FILE new_edges=FILE to add to the graph

Common settings (KEY=VALUE)
  seed  runs  metric  workers  device  data_dir  split  sampler  stopping  hydra.run.dir
  model.layers  model.hidden  model.dropout  optimizer.lr  optimizer.weight_decay  trainer.epochs

Options
  -m, --multirun          sweep over comma-separated values
  -c, --cfg [job]         print every setting of the run, and do not train
  -cd, --config-dir DIR   add your own folder of configs
  --trust-code            let resume, rerun and predict load the code or text model of a run
  --version               print the version
  Tab completion:         eval "$(gnnrun -sc install=bash)"    (also zsh and fish)
"""


class _Terminated(KeyboardInterrupt):
    pass


def dispatch(argv: list[str]) -> int:
    arguments = parse(argv)
    if arguments.help:
        print(HELP, end="")
        return 0
    if arguments.version:
        print(f"gnnrun {__version__}")
        return 0
    from gnnrun.machine import tune_process  # It loads psutil, which --help does not need.

    tune_process()
    # Only the chosen command is imported, as most need neither Hydra nor torch.
    name = "complete" if arguments.shell_completion else arguments.command
    return importlib.import_module(f"gnnrun.cli.commands.{name}").run(arguments)


def main() -> NoReturn:
    def terminate(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, terminate)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A narrow character set must not cost a result.
    try:
        status = dispatch(sys.argv[1:])
    except KeyboardInterrupt as interrupt:
        received = signal.SIGTERM if isinstance(interrupt, _Terminated) else signal.SIGINT
        status = 128 + received  # As a shell reports a command that a signal ended.
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        message = explain(error)
        if message is None or os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        from gnnrun.report.console import open_console, say  # Loads rich.

        say(open_console(stderr=True), f"Error: {message}", "red")
        status = 1
    sys.exit(status)
