"""How `auto`'s validation score rose with time."""

import itertools

from gnnrun.config.metrics import METRICS
from gnnrun.report.figures.canvas import COLOURS, Drawing, canvas, legend
from gnnrun.report.wording import with_unit
from gnnrun.results.records import AutoPlan


def score_against_time(plan: AutoPlan) -> Drawing:
    metric = plan.base.metric
    figure, axes = canvas(plan.base.dataset)
    candidates = sorted(plan.candidates, key=lambda each: each.finished_at)
    factor = 100 if METRICS[metric].is_share else 1
    times = [each.finished_at for each in candidates]
    scores = [factor * each.score for each in candidates]
    best = itertools.accumulate(scores, min if METRICS[metric].is_error else max)
    axes.step(times, list(best), where="post", color=COLOURS[0])
    axes.scatter(
        times, scores, s=10, c=[COLOURS[1] if each.weight else "#999" for each in candidates]
    )
    axes.set(xlabel="seconds", ylabel=with_unit(f"validation {METRICS[metric].title}", [metric]))
    legend(figure, [("best so far", COLOURS[0]), ("in the final model", COLOURS[1])])
    return Drawing("time", "Each candidate's validation score, when it finished.", figure)
