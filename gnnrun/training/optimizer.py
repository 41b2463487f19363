"""Adam and AdamW with a weight decay per layer, and reduce-on-plateau."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gnnrun.config.metrics import as_gain
from gnnrun.config.training import OptimizerSettings, PlateauSettings
from gnnrun.errors import GnnrunError
from gnnrun.models.base import Model


class Adam:
    """Torch's fused step without `torch.optim.Optimizer`, whose first use imports Dynamo (2 s)."""

    def __init__(self, model: Model, options: OptimizerSettings) -> None:
        self.lr = options.lr
        self.decoupled = options.name == "adamw"
        self.groups = _group_by_decay(model, options)
        self.moments = [
            [(torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters]
            for parameters in self.groups.values()
        ]

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        for (decay, parameters), moments in zip(self.groups.items(), self.moments, strict=True):
            used = [
                (parameter, parameter.grad, *own)
                for parameter, own in zip(parameters, moments, strict=True)
                if parameter.grad is not None
            ]
            if not used:
                continue
            weights, grads, means, squares, steps = zip(*used, strict=True)
            # These are the two calls that `torch.optim.adam.adam` makes, after slower checks.
            torch._foreach_add_(steps, 1)
            fused_step = torch._fused_adamw_ if self.decoupled else torch._fused_adam_
            fused_step(
                weights, grads, means, squares, [], steps, amsgrad=False, maximize=False,
                beta1=0.9, beta2=0.999, eps=1e-8, lr=self.lr, weight_decay=decay,
            )  # fmt: skip
            for parameter in weights:
                parameter.grad = None

    @torch.no_grad()
    def penalty(self) -> Tensor | float:
        """The L2 term whose gradient is the weight decay, left on the device."""
        terms = (decay * p.square().sum() for decay, ps in self.groups.items() if decay for p in ps)
        return sum(terms) / 2

    def state_dict(self) -> dict[str, Any]:
        return {"lr": self.lr, "moments": self.moments}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.lr = state["lr"]
        for group, stored_group in zip(self.moments, state["moments"], strict=True):
            for moments, stored_moments in zip(group, stored_group, strict=True):
                for moment, stored in zip(moments, stored_moments, strict=True):
                    moment.copy_(stored)


def _group_by_decay(model: Model, options: OptimizerSettings) -> dict[float, list[Tensor]]:
    decays = options.weight_decay
    decays = decays if isinstance(decays, list) else [decays]
    if any(decays[len(model.stack) :]):
        raise GnnrunError(
            f"optimizer.weight_decay lists {len(decays)} values, but the model has only "
            f"{len(model.stack)} to give them to. Shorten the list, or give a single number."
        )
    layer_of = {p: index for index, layer in enumerate(model.stack) for p in layer.parameters()}
    groups: dict[float, list[Tensor]] = {}
    for parameter in model.parameters():
        decay = decays[min(layer_of.get(parameter, 0), len(decays) - 1)]
        spared = parameter.ndim < 2 and not options.decay_biases
        groups.setdefault(0 if spared else decay, []).append(parameter)
    return groups


@dataclass
class Plateau:
    """Torch's ReduceLROnPlateau, with its default threshold."""

    best: float = math.inf  # Scores are negated, so that lower is always better.
    stalled: int = 0

    def next_lr(self, lr: float, scores: dict[str, float], options: PlateauSettings) -> float:
        value = -as_gain(options.monitor, scores[options.monitor])
        if self.best == math.inf or value < self.best - 1e-4 * abs(self.best):
            self.best = value
            self.stalled = 0
            return lr
        self.stalled += 1
        if self.stalled <= options.patience:
            return lr
        self.stalled = 0
        return min(lr, max(lr * options.factor, options.min_lr))
