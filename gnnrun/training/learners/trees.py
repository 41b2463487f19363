"""`model=trees`: LightGBM on a table that describes each node and its neighbourhood."""

import json
import math
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.models import TreesSettings
from gnnrun.data.adjacency import without_self_loops
from gnnrun.data.graph import spread_rows
from gnnrun.errors import GnnrunError
from gnnrun.ops.sparse import to_device
from gnnrun.results.folders import SeedFolder, write_record
from gnnrun.results.records import Progress
from gnnrun.training import neighbourhoods
from gnnrun.training.distributed import Team
from gnnrun.training.learners.base import Fit, Learner
from gnnrun.training.objectives.base import Objective
from gnnrun.training.terms import Cutoff

STORED = "trees.json"  # LightGBM's own text, and no pickle.
MOST_OUTPUTS = 200
MOST_ROWS = 100_000  # Of training, and of validation for stopping.
LOSSES = {"multilabel": "binary", "regression": "l2"}


class Trees(Learner):
    """Classes share one booster. Each label, or the amount, has its own."""

    def __init__(self, objective: Objective) -> None:
        super().__init__(objective)
        assert isinstance(self.config.model, TreesSettings)
        self.settings = self.config.model
        if len(self.graph.classes) > MOST_OUTPUTS:
            raise GnnrunError(
                f"model=trees grows trees for each of {len(self.graph.classes):,} classes, and "
                f"takes at most {MOST_OUTPUTS}. Choose a network, such as model=sage."
            )
        self.columns = np.empty(0, np.int64)
        self.boosters: list[Any] = []

    def fit(
        self, folder: SeedFolder, team: Team, report: Callable[[Progress], None], cutoff: Cutoff
    ) -> Fit:
        started = time.perf_counter()
        self.columns = neighbourhoods.choose_columns(
            self.graph.features, self.split.train, self._known
        )
        _lightgbm()  # It is loaded before the clock starts.
        goals = self.objective.goals()
        outputs = [goals] if goals.ndim == 1 else list(goals.T)
        for done, own in enumerate(outputs):
            share = Cutoff(cutoff.deadline, cutoff.left() / (len(outputs) - done))
            self.boosters.append(self._grow(own, folder.seed, share, report))
        texts = [booster.model_to_string() for booster in self.boosters]
        write_record(folder.path / STORED, {"columns": self.columns.tolist(), "boosters": texts})
        rounds = max(
            booster.num_trees() // booster.num_model_per_iteration() for booster in self.boosters
        )
        return Fit(epochs=rounds, best_epoch=rounds, train_seconds=time.perf_counter() - started)

    def load(self, folder: SeedFolder) -> None:
        lightgbm = _lightgbm()
        try:
            stored = json.loads((folder.path / STORED).read_bytes())
            self.columns = np.array(stored["columns"], np.int64)
            self.boosters = [lightgbm.Booster(model_str=text) for text in stored["boosters"]]
        except (ValueError, KeyError, lightgbm.basic.LightGBMError) as error:
            raise GnnrunError(
                f"{folder.path / STORED} is damaged. Restore it, or train again."
            ) from error

    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        rows, threads = self._table[nodes], torch.get_num_threads()
        scores = [each.predict(rows, raw_score=True, num_threads=threads) for each in self.boosters]
        outputs = np.column_stack(scores).astype(np.float32)
        if outputs.shape[1] < len(self.graph.classes):  # Two classes have one score.
            outputs = np.hstack([np.zeros_like(outputs), outputs])
        return to_device(outputs, self.device)

    @cached_property
    def _known(self) -> np.ndarray:
        """The training nodes' goals, with a column for each class, label or amount."""
        goals = self.objective.goals()[self.split.train]
        return (
            np.eye(len(self.graph.classes), dtype=np.float32)[goals] if goals.ndim == 1 else goals
        )

    @cached_property
    def _table(self) -> np.ndarray:
        graph = self.graph
        x = graph.features[:, self.columns]
        blocks = [x if isinstance(x, np.ndarray) else x.toarray()]
        if self.settings.aggregates:
            blocks += neighbourhoods.aggregates(graph.adjacency, blocks[0])
        if self.settings.label_features:
            edges = without_self_loops(graph.adjacency)
            blocks.append(neighbourhoods.label_features(edges, self.split.train, self._known))
        return np.hstack(blocks, dtype=np.float32)

    def _grow(
        self, goals: np.ndarray, seed: int, cutoff: Cutoff, report: Callable[[Progress], None]
    ) -> Any:
        lightgbm, settings = _lightgbm(), self.settings
        train, val = (
            nodes[spread_rows(len(nodes), MOST_ROWS)]
            for nodes in (self.split.train, self.split.val)
        )
        parameters = self._parameters(seed, len(train))
        known = lightgbm.Dataset(self._table[train], goals[train], params=parameters)
        booster = lightgbm.Booster(parameters, known)
        if len(val):
            booster.add_valid(
                known.create_valid(self._table[val], goals[val], params=parameters), "val"
            )
        best_loss, best_round = math.inf, 0
        for round_ in range(1, settings.rounds + 1):
            booster.update()
            loss = booster.eval_valid()[0][2] if len(val) else -round_
            if loss < best_loss:
                best_loss, best_round = loss, round_
            report(Progress(round_, settings.rounds, 1, 1))
            if round_ - best_round >= settings.patience or cutoff.is_reached():
                break
        return lightgbm.Booster(model_str=booster.model_to_string(num_iteration=best_round))

    def _parameters(self, seed: int, nodes: int) -> dict[str, Any]:
        settings, classes = self.settings, len(self.graph.classes)
        loss: dict[str, Any] = {"objective": LOSSES.get(self.graph.task, "binary")}
        if self.graph.task == "classification" and classes > 2:
            loss = {"objective": "multiclass", "num_class": classes}
        return loss | {
            "learning_rate": settings.learning_rate,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": max(1, min(settings.min_leaf, nodes // 20)),
            "feature_fraction": settings.feature_share,
            "bagging_fraction": 0.8,
            "bagging_freq": 1,
            "lambda_l2": 1,
            "max_bin": 63,
            "seed": seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": torch.get_num_threads(),
            "verbose": -1,
        }


def _lightgbm() -> Any:
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        raise GnnrunError(
            f"model=trees needs LightGBM, which does not load ({str(error).splitlines()[0]}). On "
            "macOS, run: brew install libomp"
        ) from error
    return lightgbm
