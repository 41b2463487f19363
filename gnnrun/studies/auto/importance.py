"""Which columns matter, by shuffling each among the nodes and scoring on validation."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy import sparse

from gnnrun.config.metrics import as_gain
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph, Matrix
from gnnrun.data.splits import draw_split
from gnnrun.training.learners.ensemble import restore
from gnnrun.training.objectives.choice import OBJECTIVES
from gnnrun.training.predictor import Predictor
from gnnrun.training.terms import Cutoff

MOST_COLUMNS = 40


def importances(
    folder: Path, config: Config, graph: Graph, device: torch.device, cutoff: Cutoff
) -> dict[str, float]:
    """The score that the candidate in `folder` loses without each column, if time allows."""
    split = draw_split(graph, config.split, config.seed)
    graph = graph.knowing_only(np.concatenate([split.train, split.val]))

    def gain(features: Matrix) -> float | None:
        like = OBJECTIVES[graph.task](config, replace(graph, features=features), split, device, {})
        member = restore(folder, like, Predictor)
        outputs = member.outputs(split.val, split.train)
        score = member.objective.metric_of(outputs, graph.truth[split.val])
        return None if score is None else as_gain(f"val_{config.metric}", score)

    spans = _spans(graph)
    if not 1 < len(spans) <= MOST_COLUMNS or (whole := gain(graph.features)) is None:
        return {}
    order = np.random.default_rng(0).permutation(graph.num_nodes)
    losses = {}
    for name, (start, end) in spans.items():
        if cutoff.is_reached():
            return {}  # A list with some columns missing would mislead.
        x = graph.features
        parts = [x[:, :start], x[:, start:end][order], x[:, end:]]
        shuffled = np.hstack(parts) if isinstance(x, np.ndarray) else sparse.hstack(parts, "csr")
        losses[name] = whole - (gain(shuffled) or 0)
    return dict(sorted(losses.items(), key=lambda item: -item[1]))


def _spans(graph: Graph) -> dict[str, tuple[int, int]]:
    """Where each of the user's columns lies among the features."""
    widths = graph.codebook.get("widths")
    if widths is None:
        widths = [[f"feature {index}", 1] for index in range(graph.num_features)]
    ends = itertools.accumulate(width for _, width in widths)
    return {name: (end - width, end) for (name, width), end in zip(widths, ends, strict=True)}
