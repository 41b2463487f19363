"""An adapter for any `nn.Module` with `forward(x, edge_index)`."""

import inspect
from typing import Any, Self

import torch
from torch import Tensor, nn

from gnnrun.config.models import DEFAULT_HIDDEN, PygSettings
from gnnrun.data.graph import Graph
from gnnrun.errors import GnnrunError
from gnnrun.models.base import Family, Layer, Model
from gnnrun.models.module_inputs import Feed, GraphFeed, inputs_taken
from gnnrun.models.products import narrow
from gnnrun.named_classes import construct, import_target
from gnnrun.ops.precision import widened
from gnnrun.sampling.blocks import Batch, Block


class Options(PygSettings, Family):
    def build_for(self, graph: Graph) -> Model:
        taken = inputs_taken(self)
        feed = GraphFeed(taken, graph) if taken else None
        return self.build(graph.num_features, len(graph.classes), feed)

    def build(self, features: int, classes: int, feed: Feed | None = None) -> Model:
        target = import_target(self._target_, "model")
        if not issubclass(target, nn.Module):
            raise GnnrunError(f"model._target_={self._target_} must be a torch.nn.Module.")
        feed = feed or Feed(features)
        offered = {"in_channels": features, "out_channels": classes, "num_layers": self.layers}
        offered |= {"num_features": features, "num_classes": classes}
        width = inspect.signature(target).parameters.get("hidden_channels")
        if width is not None and width.default in (width.empty, None):
            offered["hidden_channels"] = DEFAULT_HIDDEN
        chosen = {"hidden_channels": self.hidden, "dropout": self.dropout}
        given = {name: value for name, value in chosen.items() if value is not None}
        module = construct(target, offered, feed.sizes | given | self.arguments, "model")
        if _lazy_names(module):
            _size_lazy_layers(module, feed)
        _sum_messages_in_float32(module)
        return ForeignModel([Foreign(module, self.hops, classes, feed)])


class ForeignModel(Model):
    cuttable = False  # It may normalise by degree, or reach further than it declares.
    is_replayable = False  # It may branch on its data, or read from the device.
    _extra_loss: Tensor | float | None = None

    def train(self, mode: bool = True) -> Self:
        """A user's module may have a `train` method of its own, which torch's walk calls."""
        return nn.Module.train(self, mode)

    def forward(
        self, batch: Batch, labels: Tensor | None = None, depth: int | None = None
    ) -> Tensor:
        out, self._extra_loss = self.stack[0](batch)
        return out if batch.target_rows is None else out.index_select(0, batch.target_rows)

    def with_extra_loss(self, loss: Tensor) -> Tensor:
        extra, self._extra_loss = self._extra_loss, None
        return loss if extra is None else loss + extra


class Foreign(Layer):
    def __init__(self, module: nn.Module, hops: int, classes: int, feed: Feed) -> None:
        super().__init__()
        self.module = module
        self.hops = hops
        self.classes = classes
        self.feed = feed
        self._gives_logits = False
        self._first_block: Block | None = None

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor | float | None]:  # type: ignore[override]
        """The outputs for the last block's targets, and any extra loss."""
        if self._first_block is not None and self._first_block is not batch.blocks[0]:
            _stop_caching(self.module)
        self._first_block = batch.blocks[0]
        x, edge_index, others = self.feed.arguments(batch)
        out, extra_loss = self._unpack(self.module(x, edge_index, **others))
        self._check(out, len(x))
        if self.feed.gives_every_node and batch.sources is not None:
            out = out.index_select(0, batch.sources)
        return narrow(out, batch.blocks), extra_loss

    def _unpack(self, returned: Any) -> tuple[Any, Tensor | float | None]:
        if not isinstance(returned, tuple) or len(returned) != 2:
            return returned, None
        out, extra = returned
        if isinstance(extra, Tensor) and extra.numel() == 1:
            return out, extra.reshape(())
        if extra is None or isinstance(extra, int | float):
            return out, extra
        raise GnnrunError(
            f"{type(self.module).__name__} returned {_shape_of(extra)} beside its outputs. That is "
            "taken as an extra loss, which must be one number: return its mean, or nothing."
        )

    def _check(self, out: Any, nodes: int) -> None:
        name = type(self.module).__name__
        if not isinstance(out, Tensor) or out.shape != (nodes, self.classes):
            raise GnnrunError(
                f"{name} returned {_shape_of(out)}. It must return one logit for each node and "
                f"class, {(nodes, self.classes)}: give it an out_channels argument."
            )
        if not self._gives_logits:  # Once, as it waits for the device.
            if out.min() >= 0 and (out.sum(dim=1) - 1).abs().max() < 1e-2:
                raise GnnrunError(
                    f"{name} returned probabilities, and the loss takes logits. Remove its last "
                    "softmax, or make it a log_softmax."
                )
            self._gives_logits = True


def _shape_of(value: Any) -> object:
    return tuple(value.shape) if isinstance(value, Tensor) else type(value).__name__


def _lazy_names(module: nn.Module) -> list[str]:
    tensors = [*module.named_parameters(), *module.named_buffers()]
    return [name for name, tensor in tensors if nn.parameter.is_lazy(tensor)]


def _size_lazy_layers(module: nn.Module, feed: Feed) -> None:
    """A layer such as `SAGEConv(-1, 64)` makes its weights at its first call, and the optimiser
    and checkpoints need them sooner. So call the module once, on a ring of nodes."""
    name, remedy = type(module).__name__, "Give its layers their input sizes in place of -1."
    x, edge_index, others = feed.trial_arguments()
    try:
        with torch.no_grad():
            module.eval()(x, edge_index, **others)
    except (RuntimeError, IndexError, ValueError) as error:
        raise GnnrunError(
            f"{name} has lazy layers, and failed on the graph of {len(x)} nodes that sets "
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
