"""`gnnrun tune model=A,B dataset=C,D`: equal searches, and then one table of the winners."""

from argparse import Namespace

from gnnrun.cli.endings import show_sweep
from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.errors import GnnrunError
from gnnrun.execution.torchrun import is_under_torchrun
from gnnrun.report.progress import Display
from gnnrun.studies.tuning.commands import start_tuning


def run(arguments: Namespace) -> int:
    if is_under_torchrun():
        raise GnnrunError("torchrun shares out one experiment. Run gnnrun tune without it.")
    composer = Composer(Catalog(arguments.config_dir))
    words = quote_text(arguments.words, sweep=True)
    return show_sweep(*start_tuning(composer, words, Display(), arguments.trust_code))
