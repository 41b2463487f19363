"""One experiment's scores, in the terminal."""

from statistics import fmean

from rich.console import Console

from gnnrun.report.console import cell, new_table, say
from gnnrun.report.wording import VAL_LABELS_NOTE, dataset_name, mean_and_spread, spread_meaning
from gnnrun.results.records import METRIC_NAMES, Result

MOST_CLASSES = 50


def print_summary(console: Console, result: Result) -> None:
    runs, summary = result.runs, result.summary
    assert result.data is not None
    train, val, test = runs[0].split_sizes
    say(console, f"{result.model} on {dataset_name(result)}", "bold")
    say(
        console,
        f"Split: {result.data.split} ({train:,} training, {val:,} validation, {test:,} test nodes)",
    )
    if runs[0].epochs:
        epochs, best = fmean(run.epochs for run in runs), fmean(run.best_epoch for run in runs)
        per_epoch = 1000 * fmean(run.epoch_seconds for run in runs)
        on_average = "on average " if len(runs) > 1 else ""
        say(
            console,
            f"Trained: {on_average}{epochs:.0f} epochs of {per_epoch:,.1f} ms on {runs[0].device}, "
            f"keeping the weights of epoch {best:.0f}",
        )
    say(console)

    scores = new_table(["%", "test", "validation"])
    for metric, name in METRIC_NAMES.items():
        if f"test_{metric}" in summary:
            test_score, val_score = (
                mean_and_spread(summary.get(f"{part}_{metric}")) for part in ("test", "val")
            )
            scores.add_row(
                name, cell(test_score, "bold" if metric == result.metric else ""), val_score
            )
    scores.add_row(
        "majority-class accuracy", mean_and_spread(summary["majority_acc"]), "", style="dim"
    )
    console.print(scores)
    say(console, spread_meaning(runs), "dim")
    if result.tested_with_val_labels:
        say(console, VAL_LABELS_NOTE, "yellow")
    say(console)

    present = [score for score in result.per_class if score.support]
    shown = (
        present
        if len(present) <= MOST_CLASSES
        else sorted(present, key=lambda s: -s.support)[:MOST_CLASSES]
    )
    classes = new_table(["class", "precision", "recall", "F1", "test nodes"])
    for score in shown:
        percentages = (f"{100 * value:.1f}" for value in (score.precision, score.recall, score.f1))
        classes.add_row(cell(score.name), *percentages, f"{round(score.support, 1):,g}")
    console.print(classes)
    if len(shown) < len(present):
        say(console, f"The {len(present) - len(shown)} smaller classes are in result.json.", "dim")
    say(console)
