"""Ranking a benchmark's entries, and testing each against the best or against its reference."""

from gnnrun.config.metrics import as_gain
from gnnrun.report.entries import Benchmark, Entry
from gnnrun.results import comparison


def rank_entries(benchmark: Benchmark, score: str) -> None:
    """Variants are left out, so that a model gains nothing on test by having many."""
    whole = [e for e in benchmark.entries if e.reference is None and _is_whole(e, score)]
    whole.sort(key=lambda entry: -as_gain(score, entry.summary[score].mean))
    for rank, entry in enumerate(whole, start=1):
        entry.rank = rank
    if len(whole) > 1:
        best, *others = whole
        p_values = comparison.tests_against_best(best.runs, [entry.runs for entry in others], score)
        best.is_best = any(p is not None for p in p_values)
        for entry, p in zip(others, p_values, strict=True):
            entry.p_value = p
            entry.is_best = p is not None and p >= comparison.SIGNIFICANCE


def measure_variants(benchmark: Benchmark) -> None:
    """Holm's correction is made over the variants of each reference."""
    score = f"test_{benchmark.metric}"
    whole = [entry for entry in benchmark.entries if _is_whole(entry, score)]
    for reference in whole:
        variants = [entry for entry in whole if entry.reference is reference]
        p_values = comparison.tests_against_best(reference.runs, [e.runs for e in variants], score)
        for variant, p in zip(variants, p_values, strict=True):
            variant.difference = comparison.difference(variant.runs, reference.runs, score)
            variant.p_value = p


def _is_whole(entry: Entry, score: str) -> bool:
    """Whether every seed has the score. Averaging only those that did not fail would flatter it."""
    stat = entry.summary.get(score)
    return not entry.problem and stat is not None and stat.n == len(entry.runs)
