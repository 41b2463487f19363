"""`gnnrun KEY=VALUE ...`: one experiment or, with `-m`, a sweep."""

from argparse import Namespace
from functools import partial

from gnnrun.cli.endings import show_run, show_sweep
from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.compose.planning import plan_job
from gnnrun.errors import GnnrunError
from gnnrun.execution.torchrun import is_under_torchrun, with_runner
from gnnrun.report.progress import Display
from gnnrun.results.folders import as_yaml
from gnnrun.studies.single import plan_single, start_single
from gnnrun.studies.sweeps import plan_sweep, start_sweep


def run(arguments: Namespace) -> int:
    composer = Composer(Catalog(arguments.config_dir))
    overrides = quote_text(arguments.words, arguments.multirun)
    if arguments.cfg:
        job = plan_job(composer.compose(overrides), arguments.config_dir)
        print(as_yaml(job), end="")
        return 0
    if not arguments.multirun:
        job, destination = plan_single(composer, overrides)
        return show_run(with_runner(job, {}, partial(start_single, job, destination)))
    if is_under_torchrun():
        raise GnnrunError(
            "torchrun shares out one experiment. Remove -m, or sweep with cluster=slurm."
        )
    display = Display()
    study = plan_sweep(composer, overrides, display)
    folder, results = start_sweep(study, composer.sweep_destination(overrides), display)
    return show_sweep(folder, results)
