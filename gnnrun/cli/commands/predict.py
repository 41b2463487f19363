"""`gnnrun predict DIR`: one row for each node."""

from argparse import Namespace

from gnnrun.cli.parsing import folders_and_settings
from gnnrun.predict.command import DATA_KEYS, predict
from gnnrun.report.console import open_console, say
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.results.winner import winner_of


def run(arguments: Namespace) -> int:
    placement = [key for key in PLACEMENT_KEYS if key != "workers"]
    keys = ["out", "embeddings", *placement, *DATA_KEYS]
    (folder,), settings = folders_and_settings(arguments, keys, several=False)
    console = open_console()
    if (winner := winner_of(folder)) != folder:
        say(console, f"The best job on validation is {winner}.")
    predict(winner, settings, arguments.trust_code, console)
    return 0
