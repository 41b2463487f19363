"""Telling a grid of settings, which is ranked, from a main table that variants have joined."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from gnnrun.report import naming
from gnnrun.report.wording import short_number
from gnnrun.results import identity
from gnnrun.results.records import Result

Jobs = Sequence[Result]  # Those of one model on one benchmark.


def kind_of_table(benchmarks: Sequence[Sequence[Jobs]]) -> str:
    every = [jobs for models in benchmarks for jobs in models]
    if all(result.cell for jobs in every for result in jobs):
        return "paper"
    is_tuned = all(result.tuning for jobs in every for result in jobs)
    if is_tuned or not any(map(has_several_settings, every)):
        return "comparison"
    has_main_table = any(
        sum(main_job(jobs) is not None for jobs in models) > 1 for models in benchmarks
    )
    return "comparison" if has_main_table and not any(map(_is_search, every)) else "ranking"


def has_several_settings(jobs: Jobs) -> bool:
    first = identity.method_settings(jobs[0])
    return any(identity.method_settings(result) != first for result in jobs)


def main_job(jobs: Jobs) -> Result | None:
    """The job that stands for the model: one from a sweep that gave it a single setting, or one
    whose command left alone all that the others vary. A plain grid has none."""
    by_sweep = defaultdict(list)
    for result in jobs:
        by_sweep[Path(result.folder).parent].append(result)
    alone = [own[0] for own in by_sweep.values() if not has_several_settings(own)]
    varied = _varied_keys(jobs)
    plain = [result for result in alone or jobs if not naming.typed_values(result, varied)]
    return next(iter(plain or alone), None)


def main_first(jobs: Jobs) -> list[Result]:
    main = main_job(jobs)
    return sorted(jobs, key=lambda result: result is not main)


def _is_search(jobs: Jobs) -> bool:
    """Whether some setting takes several values that a sampler drew."""
    for key in _varied_keys(jobs):
        values = {identity.typed_settings(result).get(key, "") for result in jobs}
        if sum(short_number(value) != value for value in values) > 1:
            return True
    return False


def _varied_keys(jobs: Jobs) -> list[str]:
    return naming.varying_keys(jobs, lambda key: not identity.defines_benchmark(key))
