"""What a reader must know beside a table: the meaning of ±, of bold, and any caveats."""

from collections import defaultdict
from collections.abc import Sequence

from gnnrun.report.entries import Benchmark, Entry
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
    return [_spread_note(scored), _split_note(benchmarks)]


def _spread_note(scored: Sequence[Entry]) -> str:
    kinds = {what_varies(entry.runs) for entry in scored if len(entry.runs) > 1}
    if not kinds:
        return "One run each."
    over = kinds.pop() if len(kinds) == 1 else "seeds, and over splits where those vary"
    counts = {len(entry.runs) for entry in scored}
    size = f", n = {counts.pop()}" if len(counts) == 1 else ""
    return f"Mean ± sample standard deviation over {over}{size}."


def _split_note(benchmarks: Sequence[Benchmark]) -> str:
    names = defaultdict(list)
    for benchmark in benchmarks:
        for entry in benchmark.scored[:1]:
            split = entry.first.data.split if entry.first.data else ""
            # A column's name may already end in its split.
            names[split].append(benchmark.label.removesuffix(f", {split}"))
    if len(names) == 1:
        return f"Split: {next(iter(names))}."
    phrases = (f"{split} ({', '.join(dict.fromkeys(own))})" for split, own in names.items())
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


def variant_notes(benchmarks: Sequence[Benchmark]) -> list[str]:
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    pairs = [(entry, entry.reference) for entry in entries if entry.reference]
    if not pairs:
        return []
    references = list(dict.fromkeys(reference.label for _, reference in pairs))
    against = "; ".join(references)
    if len(references) > 1:
        against = f"the same model's main row ({against})"
    note = f"Δ: the difference from {against}"
    if any(len(entry.runs) != len(reference.runs) for entry, reference in pairs):
        note += ", over the seeds and splits that they share, if any"
    notes = [f"{note}."]
    has_bold = any(entry.is_best for entry in entries)
    if any(entry.p_value is not None for entry, _ in pairs):
        test = "by the same test" if has_bold else TEST_NOTE
        notes.append(f"A star marks a significant difference ({test}).")
    if has_bold:
        notes.append("Rows with a Δ do not compete for bold.")
    return notes


def advice(benchmarks: Sequence[Benchmark]) -> list[str]:
    """What the person who ran the jobs should know, and a paper's reader need not."""
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    lines = []
    if max(len(entry.runs) for entry in entries) == 1:
        lines.append("Add runs=10 for a mean, its spread and significance tests.")
    if any(len(entry.results) > 1 for entry in entries):
        lines.append("Jobs with the same settings, data and split are pooled, each seed once.")
    if edited_classes([result for entry in entries for result in entry.results]):
        lines.append("A run's folder has a copy of its code.")
    if any(entry.problem == "not run" for entry in entries):
        lines.append("Not run: the dataset's files are missing and could not be downloaded.")
    return lines


def caveats(entries: Sequence[Entry]) -> list[str]:
    results = [result for entry in entries for result in entry.results]
    notes = []
    if shown := dict.fromkeys(e.name for e in entries if e.first.tested_with_val_labels):
        notes.append(f"† {', '.join(shown)}: {VAL_LABELS_NOTE.lower()}")
    if any(result.data and result.data.generated for result in results):
        notes.append("Scores on generated data say nothing about any real dataset.")
    if any(entry.has_rounded_rerun for entry in entries):
        notes.append("A trial is pooled with a rerun of its values as they are rounded here.")
    if edited := edited_classes(results):
        notes.append(
            f"These runs record different code for {', '.join(edited)}, so each version is shown "
            "apart."
        )
    if mixed := _mixed_versions(results):
        notes.append(f"These runs used different versions of {' and of '.join(mixed)}.")
    return notes


def _mixed_versions(results: Sequence[Result]) -> list[str]:
    mixed = []
    for library in MODEL_LIBRARIES:
        used = {result.versions[library] for result in results if library in result.versions}
        if len(used) > 1:
            mixed.append(f"{library} ({', '.join(sorted(used))})")
    return mixed
