"""The training loop. It is given no test label."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.config.training import PlateauSettings
from gnnrun.data.splits import NodeSplit
from gnnrun.errors import GnnrunError
from gnnrun.results.records import Epoch, Progress
from gnnrun.training import checkpoints
from gnnrun.training.batches.base import EpochSteps
from gnnrun.training.devices import reseed
from gnnrun.training.distributed import Team
from gnnrun.training.inference import Inference
from gnnrun.training.metrics import mean_loss, pending_score, predictions
from gnnrun.training.optimizer import Adam, Plateau
from gnnrun.training.readings import Pending, Reading, read_together
from gnnrun.training.stopping import PENALISED_LOSS, Rule, Stopping


class Trainer:
    def __init__(
        self,
        config: Config,
        inference: Inference,
        batches: EpochSteps,
        split: NodeSplit,
        class_weights: Tensor | None,
        team: Team,
    ) -> None:
        self.config = config
        self.inference = inference
        self.batches = batches
        self.team = team
        self.train = split.train
        self.val = split.val
        self.class_weights = class_weights
        self.model = inference.model
        self.device = inference.graph.device
        self.synchronised = team.synchronised(self.model)
        self.labels = inference.graph.index(inference.labels)
        self.val_labels = inference.graph.index(inference.labels[split.val])
        self.rule, self.monitored = Rule.of(config.stopping), monitored_metrics(config)

        # What `state_dict` stores. The random state follows from the seed and the epoch.
        self.weights = self.model.state_dict()
        self.optimizer = Adam(self.model, config.optimizer)
        self.plateau, self.stopping = Plateau(), Stopping()
        self.best_weights: dict[str, Tensor] | None = None
        self.best_epoch = 0
        self.history: list[Epoch] = []
        self.seconds: list[float] = []

    def fit(
        self, seed: int, state_file: Path, report: Callable[[Progress], None]
    ) -> Iterator[Epoch]:
        """Yield each epoch's record, going on from `state_file` if it exists, and finish with the
        chosen weights in the model."""
        options = self.config.trainer
        self._restore(state_file)
        saved = time.perf_counter()
        while len(self.history) < options.epochs and not self.stopping.stopped:
            started, epoch = time.perf_counter(), len(self.history) + 1
            reseed(self.device, seed, epoch)
            readings = self._train(seed, epoch, report)
            if len(self.val) and (epoch % options.eval_every == 0 or epoch == options.epochs):
                readings |= self._validate()
            record = {"epoch": epoch, "lr": self.optimizer.lr, **read_together(readings)}
            record = self.team.share(record)
            require_finite(record, f"in epoch {epoch}")
            if "val_loss" in record:
                self._learn_from_validation(epoch, record)
            self.history.append(record)

            self.seconds.append(time.perf_counter() - started)
            if self.team.leads and time.perf_counter() - saved >= options.checkpoint_seconds:
                checkpoints.save(state_file, self.state_dict())
                saved = time.perf_counter()
                self.seconds[-1] = saved - started
            yield record

        if self.best_weights is None:
            self.best_epoch = len(self.history)
        else:
            self.model.load_state_dict(self.best_weights)

    def _train(
        self, seed: int, epoch: int, report: Callable[[Progress], None]
    ) -> dict[str, Reading]:
        """One pass. The totals stay on the device, so that no step waits for the host."""
        targets, shown = self._hide_labels()
        visible = self.inference.visible_labels(shown)
        bf16 = self.config.trainer.precision == "bf16"
        self.model.train()
        losses, correct, seen = [], [], 0
        for step in self.batches.steps(targets):
            if self.team.size > 1:  # The processes agree on the batches, and differ in dropout.
                reseed(self.device, seed, epoch, step.number, self.team.rank)
            labels = self.labels.index_select(0, step.batch.targets)
            with torch.autocast(self.device.type, torch.bfloat16) if bf16 else nullcontext():
                logits = self.synchronised(step.batch, visible)
            loss = mean_loss(logits, labels, self.class_weights)
            (loss if step.share == 1 else loss * step.share).backward()
            self.optimizer.step()
            losses.append(loss.detach() * len(labels))
            correct.append((predictions(logits.detach()) == labels).sum())
            seen += len(labels)
            report(Progress(epoch, self.config.trainer.epochs, step.number, step.total))
        return {
            "train_loss": Pending(reduce(torch.add, losses), seen),
            "train_acc": Pending(reduce(torch.add, correct), seen),
        }

    def _hide_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """The training nodes that this epoch scores, and the others, whose labels are input."""
        if self.model.label_rate is None:
            return self.train, self.train[:0]
        count = min(round(self.model.label_rate * len(self.train)), len(self.train) - 1)
        is_shown = torch.randperm(len(self.train)).numpy() < count
        return self.train[~is_shown], self.train[is_shown]

    def _validate(self) -> dict[str, Reading]:
        if not self.team.leads:
            return {}
        logits = self.inference.logits(self.val, shown=self.train)
        extra = [name.removeprefix("val_") for name in self.monitored]
        scores = pending_score(logits, self.val_labels, extra, self.class_weights)
        scores = {f"val_{name}": value for name, value in scores.items()}
        if PENALISED_LOSS in self.monitored:
            loss = mean_loss(logits, self.val_labels, self.class_weights)
            scores[PENALISED_LOSS] = Pending(loss + self.optimizer.penalty())
        return scores

    def _learn_from_validation(self, epoch: int, scores: dict[str, float]) -> None:
        if self.stopping.update(self.rule, epoch, scores):
            self.best_weights = {name: weight.clone() for name, weight in self.weights.items()}
            self.best_epoch = epoch
        if isinstance(scheduler := self.config.scheduler, PlateauSettings):
            self.optimizer.lr = self.plateau.next_lr(self.optimizer.lr, scores, scheduler)

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self.weights,
            "optimizer": self.optimizer.state_dict(),
            "plateau": asdict(self.plateau),
            "stopping": asdict(self.stopping),
            "best": (self.best_weights, self.best_epoch),
            "history": self.history,
            "seconds": self.seconds,
        }

    def _restore(self, state_file: Path) -> None:
        try:
            state = checkpoints.load(state_file) if self.team.leads else None
        except (FileNotFoundError, checkpoints.DamagedCheckpoint):
            state = None  # Starting again costs time, and gives the same numbers.
        if state := self.team.share(state):
            self.model.load_state_dict(state["weights"])
            self.optimizer.load_state_dict(state["optimizer"])
            self.plateau, self.stopping = Plateau(**state["plateau"]), Stopping(**state["stopping"])
            self.best_weights, self.best_epoch = state["best"]
            self.history, self.seconds = state["history"], state["seconds"]


def monitored_metrics(config: Config) -> set[str]:
    """The validation scores that steer training."""
    metrics = Rule.of(config.stopping).metrics
    if isinstance(config.scheduler, PlateauSettings):
        metrics.add(config.scheduler.monitor)
    return metrics


def require_finite(scores: dict[str, float], when: str) -> None:
    for name, value in scores.items():
        if not math.isfinite(value):
            raise GnnrunError(
                f"Training diverged: {name} became {str(value).replace('nan', 'NaN')} {when}. "
                "Lower optimizer.lr, or scale the features with dataset.normalize=standardize."
            )
