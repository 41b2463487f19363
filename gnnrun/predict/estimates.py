"""The mean of a run's seeds' probabilities or amounts, for a bounded number of nodes at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.errors import GnnrunError
from gnnrun.experiment import running
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Run
from gnnrun.training.devices import available_devices
from gnnrun.training.objectives.base import Objective
from gnnrun.training.predictor import Predictor

CHUNK_VALUES = 50_000_000


class Estimates:
    """Each chunk's running mean waits in a file under `scratch`."""

    objective: Objective  # Any seed's, as they differ only in what was fitted.

    def __init__(self, nodes: np.ndarray, width: int, runs: Sequence[Run], scratch: Path) -> None:
        self.chunks = np.array_split(nodes, math.ceil(len(nodes) * width / CHUNK_VALUES))
        self.seeds = len(runs)
        # The mean estimate is decided by the mean of the seeds' thresholds.
        shared = [key for key in runs[0].fitted if all(key in run.fitted for run in runs)]
        self.fitted = {
            key: np.mean([run.fitted[key] for run in runs], 0).tolist() for key in shared
        }
        self.files = [scratch / f"{number}.npy" for number in range(len(self.chunks))]
        scratch.mkdir()

    def add(self, predictor: Predictor) -> None:
        self.objective = predictor.objective
        for file, outputs in zip(self.files, _outputs(predictor, self.chunks), strict=True):
            if not outputs.isfinite().all():
                raise GnnrunError(
                    "Some predictions are not finite. Check the features for extreme values."
                )
            estimates = self.objective.estimates(outputs, self.objective.fitted)
            estimates /= self.seeds
            if file.exists():
                estimates += np.load(file)
            np.save(file, estimates)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Nodes, and a row of estimates for each."""
        for nodes, file in zip(self.chunks, self.files, strict=True):
            yield nodes, np.load(file)


def _outputs(predictor: Predictor, chunks: list[np.ndarray]) -> Iterator[Tensor]:
    config, split = predictor.config, predictor.split
    # Spreading labels takes the whole graph at once, so it is done once for all the chunks.
    is_whole = config.spreads_labels
    for nodes in [np.concatenate(chunks)] if is_whole else chunks:
        outputs = predictor.outputs(nodes, predictor.shown_at_test)
        is_val = np.isin(nodes, split.val)
        if config.model.tests_with_val_labels and is_val.any():  # As they were validated.
            outputs[torch.from_numpy(is_val)] = predictor.outputs(nodes[is_val], split.train)
        yield from outputs.split([len(chunk) for chunk in chunks]) if is_whole else [outputs]


@contextmanager
def restored(
    config: Config, graph: Graph, split: NodeSplit, folder: Path, run: Run
) -> Iterator[Predictor]:
    """One seed's model, on its device and with the threads that it was trained with."""
    with running(config, available_devices(config.device)[0], run.threads) as device:
        predictor = Predictor(config, graph, split, device, run.fitted)
        predictor.learner.load(SeedFolder(folder, run.seed))
        yield predictor
