"""What `gnnrun auto` found, in plain words and as a leaderboard."""

import math
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from gnnrun.config.keys import key_of
from gnnrun.config.metrics import METRICS, as_gain
from gnnrun.report.tables import Table, Text
from gnnrun.report.wording import config_options, score_text, seen_from, split_sizes, with_unit
from gnnrun.results.records import AutoPlan, Candidate, Result

MOST_ROWS, MOST_COLUMNS = 10, 8


def findings(result: Result, plan: AutoPlan, metric: str) -> list[str]:
    """The test score is given for `metric`, and all else for the metric that chose the model."""
    ranked = plan.ranked
    assert result.data is not None
    sentences = [_test_score(result, metric), _graph_helps(result, ranked), _columns(result, plan)]
    sentences.append(
        f"Split: {result.data.split} ({split_sizes(*result.runs[0].split_sizes)} nodes)."
    )
    members = sum(bool(candidate.weight) for candidate in ranked)
    sentences.append(
        f"The final model averages {members} of the {len(ranked)} that were trained in "
        f"{plan.spent:.0f} s. All choices were made on validation, so its validation score is a "
        "little high. Only it was tested."
    )
    return list(filter(None, sentences))


def leaderboard(plan: AutoPlan) -> Table:
    metric, ranked = plan.base.metric, plan.ranked
    rows = []
    for rank, each in enumerate(ranked, start=1):
        if rank <= MOST_ROWS or each.weight:
            weight = f"{each.weight:.0%}" if each.weight else ""
            cells = str(rank), short_name(each.words), score_text(metric, each.score), weight
            rows.append([*map(Text, cells), Text(f"{each.seconds:.1f}")])
    title = with_unit(f"Candidates by validation {METRICS[metric].title}", [metric])
    return Table(title, ["rank", "model", "validation", "weight", "seconds"], 2, rows, [])


def best_command(plan: AutoPlan, result: Result, home: Path = Path()) -> str:
    """The command that trains the best single model, with no limit on its time. Its paths start
    from `home`."""
    best = plan.ranked[0]
    words = [each for each in plan.base.overrides if key_of(each) not in ("seed", "cache_dir")]
    folders = config_options(result, seen_from(home, result))
    return shlex.join(["gnnrun", *folders, *words, *best.words, f"seed={best.seed}"])


def short_name(overrides: Sequence[str]) -> str:
    """As in gcn layers=10 norm=batch, without the settings that all deep networks share."""
    shared = ("trainer.", "stopping.", "model.head", "model.bias", "model.residual")
    words = [word for word in overrides if not word.startswith(shared)]
    usual = ("input_dropout=0", "decay=0", "pre_linear=false", "lr=0.01")
    words = [word for word in words if not word.endswith(usual)]
    return " ".join(re.sub(r"^(model=|model\.|optimizer\.)", "", word) for word in words)


def _test_score(result: Result, metric: str) -> str:
    assert result.data is not None
    (run,) = result.runs
    score = getattr(run, f"test_{metric}")
    if score is None:
        return f"The test nodes do not define {METRICS[metric].title}, as they are all alike."
    text = f"Test {METRICS[metric].title}: {score_text(metric, score)}"
    if run.test_margin is not None and metric == result.metric:
        text += f" ± {score_text(metric, run.test_margin, score)} (a 95% interval over "
        text += f"{run.split_sizes[2]:,} test nodes)"
    baseline = score_text(metric, run.baseline[metric])
    return f"{text}. The same guess for every node scores {baseline}."


def _graph_helps(result: Result, ranked: Sequence[Candidate]) -> str | None:
    with_graph = next((each for each in ranked if each.uses_graph), None)
    without = next((each for each in ranked if not each.uses_graph), None)
    if result.data and result.data.structural:
        return "The nodes have no features, so all that the model knows comes from the graph."
    if with_graph is None or without is None:
        return None
    metric = result.metric
    gain = as_gain(f"val_{metric}", with_graph.score) - as_gain(f"val_{metric}", without.score)
    verdict = "may help a little" if gain > 0 else "does not help"
    if gain > _validation_noise(result):
        verdict = "helps"
    scores = [score_text(metric, each.score) for each in (with_graph, without)]
    return (
        f"The graph {verdict}: on validation the best model that uses it scores {scores[0]}, and "
        f"the best that ignores it {scores[1]}."
    )


def _columns(result: Result, plan: AutoPlan) -> str | None:
    losses = [(name, loss) for name, loss in plan.importances.items() if loss > 0]
    if not losses:
        return None
    listed = (f"{name} {score_text(result.metric, loss)}" for name, loss in losses[:MOST_COLUMNS])
    text = f"Shuffling a column costs the best single model, on validation: {', '.join(listed)}."
    noise = _validation_noise(result)
    if losses[:MOST_COLUMNS][-1][1] < noise:
        text += f" A cost under about {score_text(result.metric, noise)} may be chance."
    return text


def _validation_noise(result: Result) -> float:
    """The test score's margin, scaled to the number of validation nodes."""
    (run,) = result.runs
    return (run.test_margin or 0) * math.sqrt(run.split_sizes[2] / run.split_sizes[1])
