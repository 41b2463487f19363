"""The training loop. It is given no test label."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.training import PlateauSettings
from gnnrun.errors import GnnrunError
from gnnrun.ops.sparse import to_device
from gnnrun.results.records import Epoch, Progress
from gnnrun.training import checkpoints
from gnnrun.training.batches.base import EpochSteps, Step
from gnnrun.training.devices import reseed
from gnnrun.training.distributed import Team
from gnnrun.training.inference import Inference
from gnnrun.training.objectives.base import Objective
from gnnrun.training.optimizer import Adam, Plateau
from gnnrun.training.readings import Pending, Reading, read_together
from gnnrun.training.replay import Replay
from gnnrun.training.stopping import PENALISED_LOSS, Rule, Stopping, monitored_metrics
from gnnrun.training.terms import Cutoff


class Trainer:
    def __init__(
        self, objective: Objective, inference: Inference, batches: EpochSteps, team: Team
    ) -> None:
        self.config = config = objective.config
        self.objective = objective
        self.inference = inference
        self.batches = batches
        self.team = team
        self.train = objective.split.train
        self.val = objective.split.val
        self.model = inference.model
        self.device = inference.graph.device
        self.synchronised = team.synchronised(self.model)
        goals = objective.goals()
        self.goals = to_device(goals, self.device)
        self.val_goals = to_device(goals[self.val], self.device)
        self.rule, self.monitored = Rule.of(config.stopping), monitored_metrics(config)
        self.step_replay, self.validation_replay = Replay(self.device), Replay(self.device)

        # What `state_dict` stores. The random state follows from the seed and the epoch.
        self.weights = self.model.state_dict()
        self.optimizer = Adam(self.model, config.optimizer)
        self.plateau, self.stopping = Plateau(), Stopping()
        self.best_weights: dict[str, Tensor] | None = None
        self.best_epoch = 0
        self.history: list[Epoch] = []
        self.seconds: list[float] = []

    def fit(
        self,
        seed: int,
        state_file: Path,
        report: Callable[[Progress], None],
        cutoff: Cutoff | None = None,
    ) -> Iterator[Epoch]:
        """Yield each epoch's record, going on from `state_file` if it exists, and finish with the
        chosen weights in the model."""
        options = self.config.trainer
        self._restore(state_file)
        saved = time.perf_counter()
        is_last = False
        while len(self.history) < options.epochs and not self.stopping.stopped and not is_last:
            started, epoch = time.perf_counter(), len(self.history) + 1
            reseed(self.device, seed, epoch)
            readings = self._train(seed, epoch, report)
            is_last = epoch == options.epochs or (cutoff is not None and cutoff.is_reached())
            if len(self.val) and (epoch % options.eval_every == 0 or is_last):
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
        self.model.train()
        totals: dict[str, list[Tensor]] = defaultdict(list)
        seen = 0
        for step in self.batches.steps(targets):
            if self.team.size > 1:  # The processes agree on the batches, and differ in dropout.
                reseed(self.device, seed, epoch, step.number, self.team.rank)
            work = partial(self._take_step, step, visible)
            repeats = step.repeats and self.model.is_replayable and self.team.size == 1
            for name, total in (self.step_replay(work) if repeats else work()).items():
                totals[name].append(total)
            seen += len(step.batch.targets)
            report(Progress(epoch, self.config.trainer.epochs, step.number, step.total))
        return {f"train_{k}": Pending(reduce(torch.add, each), seen) for k, each in totals.items()}

    def _take_step(self, step: Step, visible: Tensor | None) -> dict[str, Tensor]:
        """Update the weights, and return the sums over the step's targets."""
        goals = self.goals.index_select(0, step.batch.targets)
        bf16 = self.config.trainer.precision == "bf16"
        with torch.autocast(self.device.type, torch.bfloat16) if bf16 else nullcontext():
            outputs = self.synchronised(step.batch, visible)
        loss = self.objective.weighted_loss(outputs, goals, step.loss_weights)
        loss = self.model.with_extra_loss(loss)
        (loss if step.share == 1 else loss * step.share).backward()
        self.optimizer.step()
        totals = self.objective.totals(outputs.detach(), goals)
        return {"loss": loss.detach() * len(goals), **totals}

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
        work = self._score_validation
        repeats = self.model.is_replayable and self.inference.edge_budget is None
        tensors = dict(self.validation_replay(work) if repeats else work())
        outputs = tensors.pop("outputs")
        scores: dict[str, Reading] = {
            name: Pending(total, 1 if name in ("val_loss", PENALISED_LOSS) else len(self.val))
            for name, total in tensors.items()
        }
        if others := [name.removeprefix("val_") for name in self.monitored - scores.keys()]:
            watched = self.objective.watched(outputs, others)
            scores |= {f"val_{name}": value for name, value in watched.items()}
        return scores

    def _score_validation(self) -> dict[str, Tensor]:
        """The outputs, the mean losses, and the sums over the nodes."""
        outputs = self.inference.logits(self.val, shown=self.train)
        tensors = {"outputs": outputs, "val_loss": self.objective.loss(outputs, self.val_goals)}
        for name, total in self.objective.totals(outputs, self.val_goals).items():
            tensors[f"val_{name}"] = total
        if PENALISED_LOSS in self.monitored:
            tensors[PENALISED_LOSS] = tensors["val_loss"] + self.optimizer.penalty()
        return tensors

    def _learn_from_validation(self, epoch: int, scores: dict[str, float]) -> None:
        if self.stopping.update(self.rule, epoch, scores):
            self.best_weights = {name: weight.clone() for name, weight in self.weights.items()}
            self.best_epoch = epoch
        if isinstance(scheduler := self.config.scheduler, PlateauSettings):
            lr = self.plateau.next_lr(self.optimizer.lr, scores, scheduler)
            if lr != self.optimizer.lr:
                self.optimizer.lr = lr
                self.step_replay = Replay(self.device)  # The recording holds the old rate.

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


def require_finite(scores: dict[str, float], when: str) -> None:
    for name, value in scores.items():
        if not math.isfinite(value):
            raise GnnrunError(
                f"Training diverged: {name} became {str(value).replace('nan', 'NaN')} {when}. "
                "Lower optimizer.lr, or scale the features with dataset.normalize=standardize."
            )
