"""`gnnrun auto dataset=... budget=120`: the best model in that many seconds."""

from argparse import Namespace

from gnnrun.cli.endings import show_auto
from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.config.keys import key_of, value_of
from gnnrun.errors import GnnrunError
from gnnrun.execution.torchrun import is_under_torchrun
from gnnrun.studies.auto.commands import DEFAULT_BUDGET, base_words, parse_budget, start_auto
from gnnrun.studies.single import plan_single


def run(arguments: Namespace) -> int:
    if is_under_torchrun():
        raise GnnrunError("torchrun shares out one experiment. Run gnnrun auto without it.")
    budget = parse_budget(value_of("budget", arguments.words) or DEFAULT_BUDGET)
    words = base_words(quote_text([each for each in arguments.words if key_of(each) != "budget"]))
    composer = Composer(Catalog(arguments.config_dir))
    job, destination = plan_single(composer, words)
    return show_auto(start_auto(job, destination, composer, budget))
