"""An adapter for any `nn.Module` with `forward(x, edge_index)`."""

import inspect
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from gnnrun.config.models import DEFAULT_HIDDEN, PygSettings
from gnnrun.errors import GnnrunError
from gnnrun.models.base import Family, Layer, Model
from gnnrun.models.products import narrow
from gnnrun.named_classes import construct, import_target
from gnnrun.ops.features import Features, densify
from gnnrun.ops.precision import widened
from gnnrun.sampling.blocks import Block

TRIAL_NODES = 32


class Options(PygSettings, Family):
    def build(self, features: int, classes: int) -> Model:
        target = import_target(self._target_, "model")
        if not issubclass(target, nn.Module):
            raise GnnrunError(f"model._target_={self._target_} must be a torch.nn.Module.")
        offered = {"in_channels": features, "out_channels": classes, "num_layers": self.layers}
        offered |= {"num_features": features, "num_classes": classes}
        width = inspect.signature(target).parameters.get("hidden_channels")
        if width is not None and width.default in (width.empty, None):
            offered["hidden_channels"] = DEFAULT_HIDDEN
        chosen = {"hidden_channels": self.hidden, "dropout": self.dropout}
        given = {name: value for name, value in chosen.items() if value is not None}
        module = construct(target, offered, given | self.arguments, "model")
        if _lazy_names(module):
            _size_lazy_layers(module, features)
        _sum_messages_in_float32(module)
        return ForeignModel([Foreign(module, self.hops, classes)])


class ForeignModel(Model):
    cuttable = False  # It may normalise by degree, or reach further than it declares.
    is_replayable = False  # It may branch on its data, or read from the device.

    def train(self, mode: bool = True) -> Self:
        """A user's module may have a `train` method of its own, which torch's walk calls."""
        return nn.Module.train(self, mode)


class Foreign(Layer):
    def __init__(self, module: nn.Module, hops: int, classes: int) -> None:
        super().__init__()
        self.module = module
        self.hops = hops
        self.classes = classes
        self._gives_logits = False
        self._kept: dict[str, tuple[object, Tensor]] = {}

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        # Full-batch inputs are the same objects in every epoch, so each is converted once.
        if self._kept.get("x", (None,))[0] is not x:
            self._kept["x"] = x, densify(x)
        if self._kept.get("edges", (None,))[0] is not blocks[0]:
            if "edges" in self._kept:
                _stop_caching(self.module)
            self._kept["edges"] = blocks[0], _merged_edges(blocks)
        dense = self._kept["x"][1]
        # A copy, in case the module writes to its input.
        out = self.module(dense.clone(), self._kept["edges"][1])
        self._check(out, len(dense))
        return narrow(out, blocks)

    def _check(self, out: Any, nodes: int) -> None:
        name = type(self.module).__name__
        if not isinstance(out, Tensor) or out.shape != (nodes, self.classes):
            found = tuple(out.shape) if isinstance(out, Tensor) else type(out).__name__
            raise GnnrunError(
                f"{name} returned {found}. It must return one logit for each node and class, "
                f"{(nodes, self.classes)}: give it an out_channels argument."
            )
        if not self._gives_logits:  # Once, as it waits for the device.
            if out.min() >= 0 and (out.sum(dim=1) - 1).abs().max() < 1e-2:
                raise GnnrunError(
                    f"{name} returned probabilities, and the loss takes logits. Remove its last "
                    "softmax, or make it a log_softmax."
                )
            self._gives_logits = True


def _lazy_names(module: nn.Module) -> list[str]:
    tensors = [*module.named_parameters(), *module.named_buffers()]
    return [name for name, tensor in tensors if nn.parameter.is_lazy(tensor)]


def _size_lazy_layers(module: nn.Module, features: int) -> None:
    """A layer such as `SAGEConv(-1, 64)` makes its weights at its first call, and the optimiser
    and checkpoints need them sooner. So call the module once, on a small ring of nodes."""
    name, remedy = type(module).__name__, "Give its layers their input sizes in place of -1."
    nodes = torch.arange(TRIAL_NODES)
    try:
        with torch.no_grad():
            module.eval()(torch.ones(TRIAL_NODES, features), torch.stack([nodes, nodes.roll(1)]))
    except (RuntimeError, IndexError, ValueError) as error:
        raise GnnrunError(
            f"{name} has lazy layers, and failed on the graph of {TRIAL_NODES} nodes that sets "
            f"their sizes: {str(error).rstrip('.')}. {remedy}"
        ) from error
    if unused := _lazy_names(module):
        raise GnnrunError(f"{name} did not use its lazy {unused[0]} in evaluation. {remedy}")
    _forget_cached_graph(module.train())


def _stop_caching(module: nn.Module) -> None:
    """A layer with `cached=True` would go on using the first edges that it was given."""
    for layer in module.modules():
        if getattr(layer, "cached", None) is True:
            vars(layer)["cached"] = False
    _forget_cached_graph(module)


def _forget_cached_graph(module: nn.Module) -> None:
    """PyG's layers keep it in attributes such as `_cached_edge_index`, whatever `cached` says."""
    for layer in module.modules():
        if hasattr(layer, "cached"):
            vars(layer).update({key: None for key in vars(layer) if key.startswith("_cached_")})


def _sum_messages_in_float32(module: nn.Module) -> None:
    """Under bf16, widen what each of PyG's layers gathers, and the messages that it sums."""

    def before_gathering(layer: nn.Module, inputs: Any) -> Any:
        edge_index, size, arguments = inputs
        return edge_index, size, {name: _widen(value) for name, value in arguments.items()}

    layer: Any
    for layer in module.modules():
        if hasattr(layer, "register_message_forward_hook"):  # This spares importing PyG.
            layer.register_propagate_forward_pre_hook(before_gathering)
            layer.register_message_forward_hook(lambda layer, inputs, messages: _widen(messages))


def _widen(value: Any) -> Any:
    if type(value) is tuple:  # PyG's pair of sources and targets.
        return tuple(map(_widen, value))
    return widened(value) if isinstance(value, Tensor) else value


def _merged_edges(blocks: Sequence[Block]) -> Tensor:
    """One `edge_index`, in which each node has the edges of the hop that first reached it."""
    parts, reached = [], 0
    for block in reversed(blocks):
        pattern = block.edges.pattern
        parts.append(torch.stack([pattern.columns, pattern.rows])[:, pattern.rows >= reached])
        reached = pattern.shape[0]
    return torch.cat(parts, dim=1).long()
