"""`gnnrun report DIR...`: tables and figures from stored results."""

from argparse import Namespace
from pathlib import Path

from gnnrun.cli.parsing import folders_and_settings
from gnnrun.errors import GnnrunError
from gnnrun.outputs import is_replaceable
from gnnrun.report.build import FILES, publish
from gnnrun.report.console import open_console
from gnnrun.report.layout import KEYS, parse_layout
from gnnrun.results.folders import SWEEP, find_jobs, read_result


def run(arguments: Namespace) -> int:
    roots, settings = folders_and_settings(arguments, ["out", *KEYS], several=True)
    layout = parse_layout(settings)
    results = [read_result(folder) for folder in find_jobs(roots)]
    # A report over several folders must not replace the first one's own.
    default = roots[0] if len(roots) == 1 else roots[0] / "combined"
    out = Path(settings.get("out", default)).expanduser()
    is_reported = any(out.resolve() == root.resolve() for root in roots)
    is_another_sweep = (out / SWEEP).exists() and not is_reported
    if out.is_file() or is_another_sweep:
        raise GnnrunError(f"out={out} is a file, or another sweep's folder. Name a new folder.")
    edited = [name for name in FILES if not is_replaceable(out / name)]
    if edited and "out" in settings:
        raise GnnrunError(
            f"{out / edited[0]} holds something else than gnnrun wrote there. Choose another out=, "
            "or delete the file."
        )
    publish(results, out, open_console(), layout)
    return 0
