"""`gnnrun reproduce NAME`: a paper's table beside the published one."""

from argparse import Namespace

from gnnrun.cli.endings import show_sweep
from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.errors import GnnrunError, suggest
from gnnrun.report.progress import Display
from gnnrun.studies.grid import Grid, start_grid
from gnnrun.studies.paper_tables import plan_table


def run(arguments: Namespace) -> int:
    catalog = Catalog(arguments.config_dir)
    if not arguments.words or "=" in arguments.words[0]:
        raise GnnrunError(f"Name the table to reproduce. {suggest('', catalog.options('table'))}")
    composer = Composer(catalog)
    overrides = quote_text(arguments.words[1:])
    jobs = plan_table(composer, arguments.words[0], overrides)
    hydra_overrides = [override for override in overrides if override.startswith("hydra.")]
    destination = composer.sweep_destination(hydra_overrides)
    grid, display = Grid(jobs), Display()
    from gnnrun.studies.duration import describe_duration  # Loads torch.

    if duration := describe_duration(jobs.values()):
        display.say(duration)
    folder, results = start_grid(grid, destination, display)
    return show_sweep(folder, results)
