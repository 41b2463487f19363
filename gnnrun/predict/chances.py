"""Class probabilities, as the mean over a run's seeds, for a bounded number of nodes at a time."""

from collections.abc import Iterator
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
from gnnrun.training.classifier import Classifier
from gnnrun.training.devices import available_devices

CHUNK_VALUES = 50_000_000


class Chances:
    """Each chunk's running mean waits in a file under `scratch`."""

    def __init__(self, nodes: np.ndarray, classes: int, seeds: int, scratch: Path) -> None:
        self.chunks = np.array_split(nodes, -(-len(nodes) * classes // CHUNK_VALUES))
        self.seeds = seeds
        self.files = [scratch / f"{number}.npy" for number in range(len(self.chunks))]
        scratch.mkdir()

    def add(self, classifier: Classifier) -> None:
        for file, logits in zip(self.files, _logits(classifier, self.chunks), strict=True):
            if not logits.isfinite().all():
                raise GnnrunError(
                    "Some predictions are not finite. Check the features for extreme values."
                )
            chances = logits.softmax(dim=1).numpy()
            chances /= self.seeds
            if file.exists():
                chances += np.load(file)
            np.save(file, chances)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Nodes, and their chances as [nodes, classes]."""
        for nodes, file in zip(self.chunks, self.files, strict=True):
            yield nodes, np.load(file)


def _logits(classifier: Classifier, chunks: list[np.ndarray]) -> Iterator[Tensor]:
    config, split = classifier.config, classifier.split
    # Spreading labels takes the whole graph at once, so it is done once for all the chunks.
    is_whole = config.spreads_labels
    for nodes in [np.concatenate(chunks)] if is_whole else chunks:
        logits = classifier.logits(nodes, classifier.shown_at_test)
        is_val = np.isin(nodes, split.val)
        if config.model.tests_with_val_labels and is_val.any():  # As they were validated.
            logits[torch.from_numpy(is_val)] = classifier.logits(nodes[is_val], split.train)
        yield from logits.split([len(chunk) for chunk in chunks]) if is_whole else [logits]


@contextmanager
def restored(
    config: Config, graph: Graph, split: NodeSplit, folder: Path, run: Run
) -> Iterator[Classifier]:
    """One seed's model, on its device and with the threads that it was trained with."""
    with running(config, available_devices(config.device)[0], run.threads) as device:
        classifier = Classifier(config, graph, split, device)
        classifier.learner.load(SeedFolder(folder, run.seed))
        yield classifier
