"""What each command does. Imports are late, so that each pays only for what it uses."""

import os
from argparse import Namespace
from collections.abc import Collection, Sequence
from pathlib import Path

from gnnrun.errors import GnnrunError, suggest
from gnnrun.launch.catalog import GROUPS, Catalog, summary_of
from gnnrun.machine import tune_process
from gnnrun.report.console import cell, new_table, open_console, say
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.results.records import Result


def train_command(arguments: Namespace) -> int:
    tune_process()
    from gnnrun.launch import sessions
    from gnnrun.launch.compose import Composer
    from gnnrun.launch.jobs import as_yaml, plan_job
    from gnnrun.launch.overrides import quote_text
    from gnnrun.report.progress import Display

    composer = Composer(Catalog(arguments.config_dir))
    overrides = quote_text(arguments.words, arguments.multirun)
    if arguments.cfg:
        print(as_yaml(plan_job(composer.compose(overrides), arguments.config_dir)), end="")
        return 0
    if _under_torchrun():
        from gnnrun.launch.torchrun import run_in_team

        if arguments.multirun:
            raise GnnrunError(
                "torchrun shares out one experiment. Remove -m, or sweep with cluster=slurm."
            )
        result = run_in_team(composer, overrides)
        return 0 if result is None else _show_run(result)
    if not arguments.multirun:
        return _show_run(sessions.run_one(composer, overrides, Display()))
    from gnnrun.launch.plugins import sweep

    return _show_sweep(*sweep(composer, overrides, Display()))


def reproduce_command(arguments: Namespace) -> int:
    tune_process()
    from gnnrun.launch.compose import Composer
    from gnnrun.launch.overrides import quote_text
    from gnnrun.launch.reproduce import plan_table
    from gnnrun.launch.sessions import run_sweep
    from gnnrun.report.progress import Display

    catalog = Catalog(arguments.config_dir)
    if not arguments.words or "=" in arguments.words[0]:
        raise GnnrunError(f"Name the table to reproduce. {suggest('', catalog.options('table'))}")
    composer, overrides = Composer(catalog), quote_text(arguments.words[1:])
    jobs = plan_table(composer, arguments.words[0], overrides)
    placement = [override for override in overrides if override.startswith("hydra.")]
    return _show_sweep(*run_sweep(composer, placement, jobs, Display()))


def resume_command(arguments: Namespace) -> int:
    tune_process()
    from gnnrun.launch.sessions import resume
    from gnnrun.report.progress import Display
    from gnnrun.results.folders import SWEEP

    (folder,), changes = _folders_and_settings(arguments, PLACEMENT_KEYS, several=False)
    if _under_torchrun():
        from gnnrun.launch.torchrun import resume_in_team

        result = resume_in_team(folder, changes, arguments.trust_code)
        return 0 if result is None else _show_run(result)
    results = resume(folder, changes, arguments.trust_code, Display())
    return _show_sweep(folder, results) if (folder / SWEEP).exists() else _show_run(results[0])


def report_command(arguments: Namespace) -> int:
    from gnnrun.outputs import is_replaceable
    from gnnrun.report.build import FILES, publish
    from gnnrun.results.folders import SWEEP, find_jobs, read_result

    roots, settings = _folders_and_settings(arguments, ["out"], several=True)
    results = [read_result(folder) for folder in find_jobs(roots)]
    # A report over several folders must not replace the first one's own.
    default = roots[0] if len(roots) == 1 else roots[0] / "combined"
    out = Path(settings.get("out", default)).expanduser()
    is_foreign = out.resolve() not in map(Path.resolve, roots) and (out / SWEEP).exists()
    if out.is_file() or is_foreign:
        raise GnnrunError(f"out={out} is a file, or another sweep's folder. Name a new folder.")
    edited = [name for name in FILES if not is_replaceable(out / name)]
    if edited and "out" in settings:
        raise GnnrunError(
            f"{out / edited[0]} holds something else than gnnrun wrote there. Choose another out=, "
            "or delete the file."
        )
    publish(results, out, open_console())
    return 0


def predict_command(arguments: Namespace) -> int:
    tune_process()
    from gnnrun.predict.command import DATA_KEYS, predict

    placement = [key for key in PLACEMENT_KEYS if key != "workers"]
    keys = ["out", "embeddings", *placement, *DATA_KEYS]
    (folder,), settings = _folders_and_settings(arguments, keys, several=False)
    predict(folder, settings, arguments.trust_code, open_console())
    return 0


def inspect_command(arguments: Namespace) -> int:
    from gnnrun.config.validation import parse_group, parse_session
    from gnnrun.data.load import load_graph
    from gnnrun.data.splits import describe_split, draw_split
    from gnnrun.launch.compose import Composer
    from gnnrun.launch.overrides import quote_text
    from gnnrun.report.inspection import print_inspection

    composed = Composer(Catalog(arguments.config_dir)).compose(quote_text(arguments.words))
    session = parse_session(composed.settings)
    dataset, split = (
        parse_group(name, composed.settings, composed.typed) for name in ("dataset", "split")
    )
    graph = load_graph(dataset, session.data_dir, session.cache_dir)
    nodes = draw_split(graph, split, session.seed)
    print_inspection(open_console(), dataset, graph, nodes, describe_split(graph, split))
    return 0


def list_command(arguments: Namespace) -> int:
    catalog, console, groups = Catalog(arguments.config_dir), open_console(), (*GROUPS, "table")
    for group in arguments.words or groups:
        if group not in groups:
            raise GnnrunError(f"There is no group {group}. {suggest(group, groups)}")
        say(console, "gnnrun reproduce NAME" if group == "table" else f"{group}=", "bold")
        table = new_table(["", ""], text_columns=2)
        for name, path in catalog.options(group).items():
            table.add_row(cell(f"  {name}", "cyan"), cell(summary_of(path)))
        console.print(table)
        say(console)
    return 0


def complete(arguments: Namespace) -> int:
    from gnnrun.launch.completion import shell_completion

    shell_completion(arguments.words)
    return 0


def _under_torchrun() -> bool:
    return "LOCAL_WORLD_SIZE" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1


def _folders_and_settings(
    arguments: Namespace, keys: Collection[str], several: bool
) -> tuple[list[Path], dict[str, str]]:
    folders, settings = [], {}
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


def _show_run(result: Result) -> int:
    from gnnrun.report.summary import print_summary

    console = open_console()
    if result.runs:
        print_summary(console, result)
        say(console, f"Results: {result.folder}")
    if result.runs and not result.complete:
        failed = f"{len(result.seeds) - len(result.runs)} of {len(result.seeds)} runs"
        say(console, f"{failed} failed, and these scores leave them out.", "red")
    return 0 if result.complete else 1


def _show_sweep(folder: Path, results: Sequence[Result]) -> int:
    from gnnrun.report.build import publish
    from gnnrun.results.folders import read_sweep

    publish(results, folder, open_console())
    if read_sweep(folder).search is not None:  # A search is expected to try settings that fail.
        is_over = (folder / "optimization_results.yaml").exists()  # The sweeper's last act.
    else:  # A paper's table may leave out the cells whose data is missing.
        is_over = all(
            r.complete or (r.cell and r.failures and r.failures[0].missing_data) for r in results
        )
    return 0 if is_over and any(result.complete for result in results) else 1
