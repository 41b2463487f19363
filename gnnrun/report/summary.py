"""One experiment's scores, in the terminal."""

from statistics import fmean

from rich.console import Console

from gnnrun.config.metrics import METRICS, TASK_METRICS
from gnnrun.report.console import cell, new_table, say
from gnnrun.report.wording import (
    BASELINES,
    VAL_LABELS_NOTE,
    dataset_name,
    mean_and_spread,
    split_sizes,
    spread_meaning,
)
from gnnrun.results.records import Result

MOST_CLASSES = 50
POSTPROCESSING = {"correct_smooth": " with Correct & Smooth", "residual": " with spread residuals"}


def print_summary(console: Console, result: Result) -> None:
    sections = [_print_heading, _print_scores]
    for section in [*sections, _print_classes] if result.per_class else sections:
        section(console, result)
        say(console)


def _print_heading(console: Console, result: Result) -> None:
    assert result.data is not None
    runs = result.runs
    smoothed = POSTPROCESSING.get(result.config["postprocess"]["name"], "")
    say(console, f"{result.model}{smoothed} on {dataset_name(result)}", "bold")
    sizes = f"{split_sizes(*runs[0].split_sizes)} nodes"
    if any(run.split_sizes != runs[0].split_sizes for run in runs):
        sizes += " in the first run"
    say(console, f"Split: {result.data.split} ({sizes})")
    if runs[0].epochs and not runs[0].parameters:
        say(console, f"Trained: {fmean(run.epochs for run in runs):.0f} rounds of boosting")
    elif runs[0].epochs:
        epochs = fmean(run.epochs for run in runs)
        best = fmean(run.best_epoch for run in runs)
        per_epoch = 1000 * fmean(run.epoch_seconds for run in runs)
        on_average = "on average " if len(runs) > 1 else ""
        sampler = result.config["sampler"]["name"]
        how = runs[0].device if sampler == "full" else f"{runs[0].device} with sampler={sampler}"
        say(
            console,
            f"Trained: {on_average}{epochs:.0f} epochs of {per_epoch:,.1f} ms on {how}, "
            f"keeping the weights of epoch {best:.0f}",
        )


def _print_scores(console: Console, result: Result) -> None:
    assert result.data is not None
    summary, task = result.summary, result.data.task
    shown = TASK_METRICS[task]
    if task == "classification":  # The others are stored, and are of less interest.
        shown = ("acc", "f1", "auc", "ap") if len(result.data.classes) == 2 else ("acc", "f1")
    table = new_table(["" if task == "regression" else "%", "test", "validation"])
    for metric in dict.fromkeys([*shown, result.metric]):
        if f"test_{metric}" in summary:
            style = "bold" if metric == result.metric else ""
            test = cell(mean_and_spread(summary, f"test_{metric}"), style)
            table.add_row(METRICS[metric].title, test, mean_and_spread(summary, f"val_{metric}"))
    baselines = {"majority_acc": "acc"}
    for metric in TASK_METRICS[task] if task == "regression" else [result.metric]:
        if metric != "acc":
            baselines[f"baseline_{metric}"] = metric
    for score, metric in baselines.items():
        if score in summary:
            name = f"{BASELINES[task]} {METRICS[metric].title}"
            table.add_row(name, mean_and_spread(summary, score), "", style="dim")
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
