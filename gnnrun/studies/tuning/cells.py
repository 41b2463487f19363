"""The words of `gnnrun tune` -> the cells of its table, each with its space and its splits."""

import re
from collections.abc import Sequence

import numpy as np

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.compose.spaces import Space, dimensions_of, model_space
from gnnrun.config.keys import key_of
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.results.identity import affects_numbers, method_settings
from gnnrun.results.records import Job, TuneCell

# Trials take seeds this far above the winners'. Every usual number of stored splits divides it,
# so both go through those splits in the same order.
SEED_GAP = 25_200
RANGE = re.compile(r"[^=]*=\s*\w+\(")  # As in KEY=choice(A,B), where KEY=A,B gives two cells.


def plan_cells(composer: Composer, words: Sequence[str], runner: Runner) -> list[TuneCell]:
    """Reads each cell's data, so that whatever would fail all its trials is found before any."""
    ranges = [word for word in words if RANGE.match(word) and composer.sweeps_over([word])]
    dimensions_of(composer, ranges)  # Refuses ranges over models, datasets and splits.
    typed_space = {key_of(word): word.partition("=")[2] for word in ranges}
    grid = composer.expand([word for word in words if key_of(word) not in typed_space])
    cells = [_plan_cell(composer, own, typed_space, runner) for own in grid]
    if len({deciding_words(cell) for cell in cells}) < len(cells):
        raise GnnrunError(
            "Two cells of the table would be the same experiment. Name each model and dataset "
            "once, and give seed and runs one value each."
        )
    return cells


def deciding_words(cell: TuneCell) -> frozenset[str]:
    return frozenset(word for word in cell.base.overrides if affects_numbers(key_of(word)))


def require_same_search(stored: TuneCell, cell: TuneCell) -> None:
    """Trials that are added must be comparable with those that there are."""
    before, now = (method_settings(each.base) | each.space for each in (stored, cell))
    changed = [key for key in before | now if before.get(key) != now.get(key)]
    assert stored.base.data is not None and cell.base.data is not None
    has_other_edges = stored.base.edge_features != cell.base.edge_features
    if stored.base.data.fingerprint != cell.base.data.fingerprint or has_other_edges:
        changed.append("the data")
    has_other_split = stored.base.config["split"] != cell.base.config["split"]
    if has_other_split or stored.trial_words != cell.trial_words:
        changed.append("the seeds or splits of the trials")
    if changed:
        raise GnnrunError(
            f"The search of {cell.base.model} on {cell.base.dataset} in this folder differs in "
            f"{', '.join(changed)}. Restore that, or choose another folder."
        )


def cell_with_space(
    composer: Composer, words: Sequence[str], space: Space, runner: Runner
) -> TuneCell:
    constants = [f"{key}={value}" for key, value in space.items()]
    constants = [word for word in constants if not composer.sweeps_over([word])]
    base, config, graph = _prepared(composer, [*words, *constants], runner)
    base.overrides = [word for word in base.overrides if key_of(word) not in space]
    trial_words, overlaps = _trial_splits(config, graph)
    return TuneCell(
        words=list(words), space=space, trial_words=trial_words, overlaps=overlaps, base=base
    )


def _plan_cell(composer: Composer, words: list[str], typed: Space, runner: Runner) -> TuneCell:
    composed = composer.compose(words)
    if composed.choices["search"]:
        raise GnnrunError("gnnrun tune is a search already. Remove search=, and set trials=N.")
    base, config, _ = _prepared(composer, words, runner)
    space = model_space(composer.catalog, composed)
    is_chosen = composed.choices["experiment"] or "stopping.monitor" in composed.typed
    is_by_loss = base.config["stopping"].get("monitor") == "val_loss"
    if config.model.trains and base.metric == "acc" and is_by_loss and not is_chosen:
        # A deep network's loss rises long before its accuracy stops rising.
        space.setdefault("stopping.monitor", "val_acc")
    return cell_with_space(composer, words, space | typed, runner)


def _prepared(composer: Composer, words: list[str], runner: Runner) -> tuple[Job, Config, Graph]:
    job = plan_job(composer.compose(words), composer.catalog.own_folders, in_sweep=True)
    config, graph, _ = runner.prepare(job)
    return job, config, graph


def _trial_splits(config: Config, graph: Graph) -> tuple[list[str], bool]:
    """The overrides that give a trial its seeds and splits, and whether any of its validation
    nodes is a test node of the winner."""
    final = [draw_split(graph, config.split, seed) for seed in config.seeds]
    if not len(final[0].val):
        raise GnnrunError("tune chooses on validation nodes, and the split has none. Give it some.")
    first = config.seed + SEED_GAP * (1 + config.runs // SEED_GAP)
    distinct = len({split.fingerprint for split in final})
    if distinct == 1:
        is_alike = draw_split(graph, config.split, first).fingerprint == final[0].fingerprint
        pin = [] if is_alike else [f"split.of_seed={config.seed}"]
        return [f"seed={first}", "runs=1", *pin], False
    tested = np.unique(np.concatenate([split.test for split in final]))
    has_one_test_set = graph.splits is None and len(tested) == len(final[0].test)
    runs = 1 if has_one_test_set else distinct
    validated = (draw_split(graph, config.split, first + run).val for run in range(runs))
    overlaps = any(np.isin(nodes, tested).any() for nodes in validated)
    return [f"seed={first}", f"runs={runs}"], overlaps
