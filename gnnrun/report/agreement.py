"""The table that sets a rerun's scores beside the stored ones."""

from collections.abc import Sequence

from gnnrun.config.metrics import METRICS
from gnnrun.report.entries import arrange
from gnnrun.report.tables import Table, Text
from gnnrun.report.wording import mean_and_spread, score_text
from gnnrun.results.agreement import AGREES, DIFFERS, FAILED, FEWEST_TO_TEST, IDENTICAL, Pair

STYLES = {IDENTICAL: "good", AGREES: "good", DIFFERS: "bad", FAILED: "bad"}
RULE = (
    "Identical: every seed has its stored score. Agrees: the means are within 0.5 points (for an "
    f"error, 0.5%) or, with {FEWEST_TO_TEST} seeds or more, a paired t-test finds no difference."
)


def agreement_table(pairs: Sequence[Pair]) -> Table:
    names = {
        result.folder: (entry.label, benchmark.label)
        for benchmark in arrange([pair.stored for pair in pairs])
        for entry in benchmark.entries
        for result in entry.results
    }
    rows = []
    for pair in pairs:
        metric, verdict = pair.score.removeprefix("test_"), pair.verdict
        mean = pair.stored.summary[pair.score].mean
        cells = [
            *names[pair.stored.folder],
            METRICS[metric].title,
            str(len(pair.stored.runs)),
            mean_and_spread(pair.stored.summary, pair.score),
            mean_and_spread(pair.again.summary, pair.score),
            "–" if verdict == FAILED else score_text(metric, pair.gap, mean),
        ]
        rows.append([*map(Text, cells), Text(verdict, STYLES[verdict])])
    headers = ["model", "dataset", "test score", "n", "stored", "rerun", "difference", "verdict"]
    return Table("The rerun beside the stored scores", headers, 3, rows, [RULE, *_changes(pairs)])


def conclusion(pairs: Sequence[Pair]) -> str:
    verdicts = [pair.verdict for pair in pairs]
    if failed := verdicts.count(FAILED):
        return f"{failed} of {len(pairs)} experiments could not be trained again."
    if differing := verdicts.count(DIFFERS):
        return f"The numbers differ in {differing} of {len(pairs)} experiments."
    if AGREES in verdicts:
        return "The numbers agree, though they are not identical."
    return "The numbers agree: they are identical."


def _changes(pairs: Sequence[Pair]) -> list[str]:
    """What may explain a difference."""
    changes: dict[tuple[str, str, str], None] = {}
    for pair in pairs:
        for library, version in pair.stored.versions.items():
            changes[library, version, pair.again.versions.get(library, version)] = None
        for old, new in zip(pair.stored.runs[:1], pair.again.runs[:1], strict=False):
            for name in ("device", "threads", "processes"):
                changes[name, str(getattr(old, name)), str(getattr(new, name))] = None
    phrases = [f"{name} from {old} to {new}" for name, old, new in changes if old != new]
    return [f"What changed: {', '.join(phrases)}."] if phrases else []
