"""A neural network, trained by the one loop on the batches of any sampler."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.errors import GnnrunError
from gnnrun.models.base import family_of
from gnnrun.ops.sparse import to_device
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Epoch, Progress
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import checkpoints, devices, workload
from gnnrun.training.batches.base import Setup, batches_for
from gnnrun.training.distributed import Team
from gnnrun.training.inference import Inference
from gnnrun.training.learners.base import Fit, Learner
from gnnrun.training.loop import Trainer

ABSENT_WEIGHT = 1e-12  # Not 0, under which a loss over such nodes alone would be undefined.


class Network(Learner):
    def __init__(
        self, config: Config, graph: Graph, split: NodeSplit, device: torch.device
    ) -> None:
        super().__init__(config, graph, split, device)
        workload.require_room_for_weights(config, graph)
        family = family_of(config.model)
        self.model = family.build(graph.num_features, len(graph.classes)).to(device)
        matrix = family.matrix(graph.adjacency)
        self.placed = DeviceGraph(matrix, graph.features, device, self._keeps_features_on_device())
        self.inference = Inference(
            self.model, self.placed, graph.labels, config.sampler.edge_budget
        )

    def trainer(self, team: Team) -> Trainer:
        config, split = self.config, self.split
        weights = self._class_weights()
        batches = batches_for(
            Setup(config, self.model, self.graph, self.placed, split, weights, team)
        )
        class_weights = to_device(weights, self.device) if config.trainer.class_weights else None
        return Trainer(config, self.inference, batches, split, class_weights, team)

    def fit(self, folder: SeedFolder, team: Team, report: Callable[[Progress], None]) -> Fit:
        trainer = self.trainer(team)
        latest: Epoch = {}
        epochs = trainer.fit(
            folder.seed, folder.state, lambda at: report(at._replace(scores=latest))
        )
        if self.config.logger.name == "tensorboard" and team.leads:
            epochs = _logged_to_tensorboard(epochs, folder)
        for record in epochs:
            latest.update(record)

        started = time.perf_counter()
        if team.leads:
            weights = {name: weight.cpu() for name, weight in trainer.weights.items()}
            checkpoints.save(folder.checkpoint, weights)
            folder.write_history(trainer.history)
        return Fit(
            epochs=len(trainer.history),
            best_epoch=trainer.best_epoch,
            parameters=sum(parameter.numel() for parameter in self.model.parameters()),
            train_seconds=sum(trainer.seconds) + time.perf_counter() - started,
            first_epoch_seconds=trainer.seconds[0],
        )

    def load(self, folder: SeedFolder) -> None:
        try:
            self.model.load_state_dict(checkpoints.load(folder.checkpoint))
        except RuntimeError as error:
            raise GnnrunError(
                f"{folder.checkpoint} does not fit the model. If that is a class of your own, "
                "restore the code that it was trained with."
            ) from error

    def logits(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        return self.inference.logits(nodes, shown)

    def embeddings(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        return self.inference.embeddings(nodes, shown)

    def _keeps_features_on_device(self) -> bool:
        """Under a sampler, features that are large or memory-mapped are streamed to a GPU."""
        free = devices.free_gpu_memory(self.device)
        if free is None or self.config.sampler.edge_budget is None:
            return True
        return 4 * self.graph.features.size < free / 2 and not self.config.dataset.mmap

    def _class_weights(self) -> np.ndarray:
        classes = len(self.graph.classes)
        if not self.config.trainer.class_weights:
            return np.ones(classes, np.float32)
        counts = np.bincount(self.graph.labels[self.split.train], minlength=classes)
        weights = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
        # A class that no training node has cannot be learnt, so it must not choose the epoch.
        return np.where(counts > 0, weights, ABSENT_WEIGHT).astype(np.float32)


def _logged_to_tensorboard(epochs: Iterator[Epoch], folder: SeedFolder) -> Iterator[Epoch]:
    from torch.utils.tensorboard import SummaryWriter

    with ExitStack() as stack:
        writer = None
        for record in epochs:
            epoch = int(record["epoch"])  # A resumed run purges the epochs that it repeats.
            writer = writer or stack.enter_context(SummaryWriter(folder.path, purge_step=epoch))
            for name in record.keys() - {"epoch"}:
                writer.add_scalar(name.replace("_", "/", 1), record[name], epoch)
            yield record
