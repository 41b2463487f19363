"""What a reader must know beside a table: the meaning of ±, of bold, and any caveats."""

from collections.abc import Sequence

from gnnrun.report.entries import Benchmark, Entry, group
from gnnrun.report.naming import edited_classes
from gnnrun.report.wording import BASELINES, VAL_LABELS_NOTE, score_text
from gnnrun.results.records import Result
from gnnrun.results.statistics import what_varies

FEW_RUNS = 5
MODEL_LIBRARIES = ("gnnrun", "torch", "torch-geometric")
TEST_NOTE = "two-sided paired t-tests over shared seeds and splits, Holm-corrected, at the 5% level"


def spread_notes(benchmarks: Sequence[Benchmark]) -> list[str]:
    scored = [entry for benchmark in benchmarks for entry in benchmark.scored]
    if not scored:
        return []
    return [_spread_note(scored), _split_note(scored)]


def _spread_note(scored: Sequence[Entry]) -> str:
    kinds = {what_varies(entry.runs) for entry in scored if len(entry.runs) > 1}
    if not kinds:
        return "One run each. Add runs=10 for a mean, its spread and significance tests."
    over = kinds.pop() if len(kinds) == 1 else "seeds, and over splits where those vary"
    counts = {len(entry.runs) for entry in scored}
    size = f", n = {counts.pop()}" if len(counts) == 1 else ""
    return f"Mean ± sample standard deviation over {over}{size}."


def _split_note(scored: Sequence[Entry]) -> str:
    by_split = group(scored, lambda entry: entry.first.data.split if entry.first.data else "")
    phrases = []
    for split, entries in by_split.items():
        datasets = dict.fromkeys(entry.first.dataset for entry in entries)
        phrases.append(f"{split} ({', '.join(datasets)})")
    return f"Split: {'; '.join(phrases)}."


def baseline_notes(benchmarks: Sequence[Benchmark]) -> list[str]:
    """What it takes no model to score, except for accuracy on published benchmarks."""
    phrases = []
    for benchmark in benchmarks:
        metric = benchmark.metric
        score = "majority_acc" if metric == "acc" else f"baseline_{metric}"
        entry = max(benchmark.scored, key=lambda entry: len(entry.runs), default=None)
        if (
            entry
            and score in entry.summary
            and (metric != "acc" or entry.first.config["calibrate"])
        ):
            value = score_text(metric, entry.summary[score].mean)
            phrases.append(f"{value} on {benchmark.label} ({BASELINES[benchmark.task]})")
    return [f"The same guess for every node scores {'; '.join(phrases)}."] if phrases else []


def significance_notes(benchmarks: Sequence[Benchmark], best: str) -> list[str]:
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    rivals = [entry for entry in entries if entry.rank is not None and entry.rank > 1]
    if all(entry.p_value is None for entry in rivals):
        return []
    notes = [f"Bold: not significantly worse than {best} ({TEST_NOTE})."]
    if any(entry.is_best and len(entry.runs) < FEW_RUNS for entry in rivals):
        notes.append("With so few runs, even a large difference may not be significant.")
    if untested := dict.fromkeys(entry.label for entry in rivals if entry.p_value is None):
        notes.append(
            f"Not tested, for lack of two seeds shared with the best: {', '.join(untested)}."
        )
    return notes


def caveats(entries: Sequence[Entry]) -> list[str]:
    results = [result for entry in entries for result in entry.results]
    notes = []
    if shown := dict.fromkeys(e.name for e in entries if e.first.tested_with_val_labels):
        notes.append(f"† {', '.join(shown)}: {VAL_LABELS_NOTE.lower()}")
    if any(result.data and result.data.generated for result in results):
        notes.append("Scores on generated data say nothing about any real dataset.")
    if any(len(entry.results) > 1 for entry in entries):
        notes.append("Jobs with the same settings, data and split are pooled, each seed once.")
    if any(entry.has_rounded_rerun for entry in entries):
        notes.append("A trial is pooled with a rerun of its values as they are rounded here.")
    if edited := edited_classes(results):
        notes.append(
            f"These runs record different code for {', '.join(edited)}, so each version is shown "
            "apart. A run's folder has a copy of its code."
        )
    if mixed := _mixed_versions(results):
        notes.append(f"These runs used different versions of {' and of '.join(mixed)}.")
    if any(entry.problem == "not run" for entry in entries):
        notes.append("Not run: the dataset's files are missing and could not be downloaded.")
    return notes


def _mixed_versions(results: Sequence[Result]) -> list[str]:
    mixed = []
    for library in MODEL_LIBRARIES:
        used = {result.versions[library] for result in results if library in result.versions}
        if len(used) > 1:
            mixed.append(f"{library} ({', '.join(sorted(used))})")
    return mixed
