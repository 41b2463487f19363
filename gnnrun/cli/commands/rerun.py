"""`gnnrun rerun DIR`: train a stored folder again, and say whether the numbers agree."""

from argparse import Namespace

from gnnrun.cli.parsing import folders_and_settings
from gnnrun.errors import GnnrunError
from gnnrun.execution.torchrun import is_under_torchrun
from gnnrun.outputs import write_beside
from gnnrun.report import formats
from gnnrun.report.agreement import agreement_table, conclusion
from gnnrun.report.build import publish
from gnnrun.report.console import open_console, say
from gnnrun.report.progress import Display
from gnnrun.results.agreement import AGREES, IDENTICAL
from gnnrun.results.folders import AUTO, SWEEP
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.results.relocation import FILE_KEYS
from gnnrun.studies.rerun import Rerun, destination_for

OUT_KEYS = ("out", "hydra.run.dir", "hydra.sweep.dir")


def run(arguments: Namespace) -> int:
    if is_under_torchrun():
        raise GnnrunError("torchrun shares out one experiment. Run gnnrun rerun without it.")
    keys = [*OUT_KEYS, *PLACEMENT_KEYS, *FILE_KEYS]
    (original,), settings = folders_and_settings(arguments, keys, several=False)
    outs = [settings.pop(key) for key in OUT_KEYS if key in settings]
    if len(outs) > 1:
        raise GnnrunError("A rerun has one folder. Give only out=DIR.")
    destination = destination_for(original, outs[0] if outs else None)
    folder, pairs = Rerun(original, settings, arguments.trust_code, Display()).run(destination)

    console, table = open_console(), agreement_table(pairs)
    formats.print_table(console, table)
    write_beside(folder / "agreement.md", formats.as_markdown(table))
    agrees = all(pair.verdict in (IDENTICAL, AGREES) for pair in pairs)
    say(console)
    say(console, conclusion(pairs), "green" if agrees else "red")
    if (folder / SWEEP).exists() or (folder / AUTO).exists():  # As the original has a report.
        publish([pair.again for pair in pairs], folder, open_console(quiet=True))
    say(console, f"Results: {folder}")
    return 0 if agrees else 1
