"""A neural network, trained by the one loop on the batches of any sampler."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import numpy as np
from torch import Tensor

from gnnrun.errors import GnnrunError
from gnnrun.models.base import family_of
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Epoch, Progress
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import checkpoints, devices, workload
from gnnrun.training.batches.base import Setup, batches_for
from gnnrun.training.distributed import Team
from gnnrun.training.inference import Inference
from gnnrun.training.learners.base import Fit, Learner
from gnnrun.training.loop import Trainer
from gnnrun.training.objectives.base import Objective
from gnnrun.training.terms import Cutoff


class Network(Learner):
    def __init__(self, objective: Objective) -> None:
        super().__init__(objective)
        config, graph, device = self.config, self.graph, self.device
        workload.require_room_for_weights(config, graph)
        family = family_of(config.model)
        self.model = family.build_for(graph).to(device)
        matrix = family.matrix(graph.adjacency)
        self.placed = DeviceGraph(matrix, graph.features, device, self._keeps_features_on_device())
        self.inference = Inference(
            self.model, self.placed, graph.labels, config.sampler.edge_budget
        )

    def trainer(self, team: Team) -> Trainer:
        weights = self.objective.node_weights()
        setup = Setup(self.config, self.model, self.graph, self.placed, self.split, weights, team)
        return Trainer(self.objective, self.inference, batches_for(setup), team)

    def fit(
        self, folder: SeedFolder, team: Team, report: Callable[[Progress], None], cutoff: Cutoff
    ) -> Fit:
        trainer = self.trainer(team)
        cutoff.watch(lambda: trainer.history)
        latest: Epoch = {}
        epochs = trainer.fit(
            folder.seed, folder.state, lambda at: report(at._replace(scores=latest)), cutoff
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

    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        return self.inference.logits(nodes, shown)

    def embeddings(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        return self.inference.embeddings(nodes, shown)

    def _keeps_features_on_device(self) -> bool:
        """Under a sampler, features that are large or memory-mapped are streamed to a GPU."""
        free = devices.free_gpu_memory(self.device)
        if free is None or self.config.sampler.edge_budget is None:
            return True
        return 4 * self.graph.features.size < free / 2 and not self.config.dataset.mmap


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
