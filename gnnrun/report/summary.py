"""One experiment's scores, in the terminal."""

from statistics import fmean

from rich.console import Console

from gnnrun.report.console import cell, new_table, say
from gnnrun.report.wording import (
    VAL_LABELS_NOTE,
    dataset_name,
    mean_and_spread,
    split_sizes,
    spread_meaning,
)
from gnnrun.results.records import METRIC_NAMES, Result

MOST_CLASSES = 50


def print_summary(console: Console, result: Result) -> None:
    for section in (_print_heading, _print_scores, _print_classes):
        section(console, result)
        say(console)


def _print_heading(console: Console, result: Result) -> None:
    assert result.data is not None
    runs = result.runs
    smoothed = "" if result.config["postprocess"]["name"] == "none" else " with Correct & Smooth"
    say(console, f"{result.model}{smoothed} on {dataset_name(result)}", "bold")
    say(console, f"Split: {result.data.split} ({split_sizes(*runs[0].split_sizes)} nodes)")
    if runs[0].epochs:
        epochs = fmean(run.epochs for run in runs)
        best = fmean(run.best_epoch for run in runs)
        per_epoch = 1000 * fmean(run.epoch_seconds for run in runs)
        on_average = "on average " if len(runs) > 1 else ""
        say(
            console,
            f"Trained: {on_average}{epochs:.0f} epochs of {per_epoch:,.1f} ms on {runs[0].device}, "
            f"keeping the weights of epoch {best:.0f}",
        )


def _print_scores(console: Console, result: Result) -> None:
    summary = result.summary
    table = new_table(["%", "test", "validation"])
    for metric, name in METRIC_NAMES.items():
        if test := summary.get(f"test_{metric}"):
            test_cell = cell(mean_and_spread(test), "bold" if metric == result.metric else "")
            table.add_row(name, test_cell, mean_and_spread(summary.get(f"val_{metric}")))
    majority = mean_and_spread(summary["majority_acc"])
    table.add_row("majority-class accuracy", majority, "", style="dim")
    console.print(table)
    say(console, spread_meaning(result.runs), "dim")
    if result.tested_with_val_labels:
        say(console, VAL_LABELS_NOTE, "yellow")


def _print_classes(console: Console, result: Result) -> None:
    present = [score for score in result.per_class if score.support]
    if len(present) > MOST_CLASSES:
        present.sort(key=lambda score: -score.support)
    table = new_table(["class", "precision", "recall", "F1", "test nodes"])
    for score in present[:MOST_CLASSES]:
        percentages = (f"{100 * value:.1f}" for value in (score.precision, score.recall, score.f1))
        table.add_row(cell(score.name), *percentages, f"{round(score.support, 1):,.10g}")
    console.print(table)
    if smaller := present[MOST_CLASSES:]:
        say(console, f"The {len(smaller)} smaller classes are in result.json.", "dim")
