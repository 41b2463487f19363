"""Which nodes train, validate and test. A split never depends on the model."""

from dataclasses import dataclass

import numpy as np

from gnnrun import config
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, Graph, digest
from gnnrun.errors import GnnrunError

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class NodeSplit:
    """Sorted indices of labelled nodes."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray

    @property
    def fingerprint(self) -> str:
        return digest([self.train, self.val, self.test])


def draw_split(graph: Graph, split: config.Split, seed: int) -> NodeSplit:
    split = _resolve(graph, split)
    if isinstance(split, config.StoredSplit):
        parts = _stored(graph, split, seed)
    elif isinstance(split, config.TorchSplit):
        parts = _per_class_by_torch(graph, split.seed)
    elif isinstance(split, config.PerClassSplit):
        parts = _per_class(graph, split, _shuffled(graph, split, seed))
    else:
        assert isinstance(split, config.RatioSplit)
        parts = _ratio(graph, split, _shuffled(graph, split, seed))
    train, val, test = (np.sort(nodes[graph.labels[nodes] != UNLABELLED]) for nodes in parts)
    for name, nodes in (("training", train), ("test", test)):
        if len(nodes) == 0:
            raise GnnrunError(
                f"The split ({describe_split(graph, split)}) has no labelled {name} node. "
                "Label more nodes, or choose another split, such as split=ratio."
            )
    return NodeSplit(train, val, test)


def describe_split(graph: Graph, split: config.Split) -> str:
    split = _resolve(graph, split)
    if isinstance(split, config.StoredSplit):
        if graph.splits is None or len(graph.splits) == 1:
            return split.name
        which = "one per run" if split.index is None else f"number {split.index}"
        return f"{split.name} ({len(graph.splits)} stored, {which})"
    if isinstance(split, config.PerClassSplit):
        val = f"{split.val} per class" if split.val_per_class else split.val
        sizes = f"{split.train} per class/{val}/{split.test}"
    elif isinstance(split, config.RatioSplit):
        shares = (split.train, split.val, 1 - split.train - split.val)
        sizes = "/".join(f"{100 * share:.3g}" for share in shares)
        sizes = f"stratified {sizes}" if split.stratified else sizes
    else:
        return split.name
    if split.fixed:
        return f"one fixed {sizes}"
    return f"random {sizes}, {split.cycle} in turn" if split.cycle else f"random {sizes}"


def _resolve(graph: Graph, split: config.Split) -> config.Split:
    if split.name != "auto":
        return split
    if graph.splits is not None:
        return config.StoredSplit(name="public", index=None)
    return config.RatioSplit(
        name="ratio", seed=0, fixed=False, cycle=None, train=0.6, val=0.2, stratified=True
    )


def _stored(graph: Graph, split: config.StoredSplit, seed: int) -> Parts:
    if graph.splits is None:
        raise GnnrunError(
            f"split={split.name} needs a dataset with a split of its own, and this one has none. "
            "Use split=ratio or split=per_class."
        )
    index = seed % len(graph.splits) if split.index is None else split.index
    if index >= len(graph.splits):
        raise GnnrunError(f"split.index must be below {len(graph.splits)} for this dataset.")
    roles = graph.splits[index]
    train = np.isin(roles, [TRAIN, UNUSED] if split.name == "full" else [TRAIN])
    return np.flatnonzero(train), np.flatnonzero(roles == VAL), np.flatnonzero(roles == TEST)


def _shuffled(graph: Graph, split: config.RandomSplit, seed: int) -> np.ndarray:
    draw = 0 if split.fixed else seed % split.cycle if split.cycle else seed
    rng = np.random.default_rng([split.seed, draw])
    return rng.permutation(np.flatnonzero(graph.labels != UNLABELLED))


def _rank_in_group(groups: np.ndarray) -> np.ndarray:
    """For each entry, how many earlier entries share its group."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    rank = np.empty(len(groups), np.int64)
    rank[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank


def _ratio(graph: Graph, split: config.RatioSplit, nodes: np.ndarray) -> Parts:
    groups = graph.labels[nodes] if split.stratified else np.zeros(len(nodes), np.int64)
    rank, size = _rank_in_group(groups), np.bincount(groups)[groups]
    train_end = np.maximum(1, np.round(split.train * size))  # The rarest class still trains.
    val_end = np.maximum(train_end, np.round((split.train + split.val) * size))
    is_train, is_test = rank < train_end, rank >= val_end
    return nodes[is_train], nodes[~is_train & ~is_test], nodes[is_test]


def _per_class(graph: Graph, split: config.PerClassSplit, nodes: np.ndarray) -> Parts:
    labels = graph.labels[nodes]
    sizes, rank = np.bincount(labels), _rank_in_group(labels)
    needed = split.train + split.val * split.val_per_class
    if (too_small := (sizes > 0) & (sizes < needed)).any():
        index = too_small.argmax()
        raise GnnrunError(
            f"Class {graph.classes[index]} has {sizes[index]} nodes, and the split takes {needed} "
            "from each class. Lower split.train, or use split=ratio split.stratified=true."
        )
    train, rest = nodes[rank < split.train], nodes[rank >= needed]
    if split.val_per_class:
        val = nodes[(rank >= split.train) & (rank < needed)]
    else:
        val, rest = rest[: split.val], rest[split.val :]
    if split.test != "rest" and len(rest) < split.test:
        raise GnnrunError(
            f"Only {len(rest):,} labelled nodes are left for a test set of {split.test:,}. "
            "Lower split.val, or set split.test=rest."
        )
    return train, val, rest if split.test == "rest" else rest[: split.test]


def _per_class_by_torch(graph: Graph, seed: int) -> Parts:
    import torch

    generator = torch.Generator().manual_seed(seed)

    def shuffle(nodes: np.ndarray) -> np.ndarray:
        return nodes[torch.randperm(len(nodes), generator=generator).numpy()]

    # Unlabelled nodes are drawn as class 0, as PyG labels them; `draw_split` then drops them.
    labels = np.maximum(graph.labels, 0)
    members = [shuffle(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    rest = shuffle(np.concatenate([nodes[20:] for nodes in members]))
    return np.concatenate([nodes[:20] for nodes in members]), rest[:500], rest[500:1500]
