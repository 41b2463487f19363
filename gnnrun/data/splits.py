"""Which nodes train, validate and test. A split never depends on the model."""

from dataclasses import dataclass, replace

import numpy as np

from gnnrun.config.splits import (
    AutoSplit,
    PerClassSplit,
    RandomSplit,
    RatioSplit,
    Split,
    StoredSplit,
    TimeSplit,
    TorchSplit,
)
from gnnrun.data.copies import find_copies
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, Graph, digest
from gnnrun.errors import GnnrunError

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]
AUTO_TRAIN, AUTO_VAL = 0.6, 0.2


@dataclass(frozen=True)
class NodeSplit:
    """Sorted indices of labelled nodes."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray

    @property
    def fingerprint(self) -> str:
        return digest([self.train, self.val, self.test])


def draw_split(graph: Graph, split: Split, seed: int) -> NodeSplit:
    needs_classes = isinstance(split, PerClassSplit | TorchSplit) or getattr(
        split, "stratified", False
    )
    if needs_classes and graph.task != "classification":
        raise GnnrunError(
            f"This split goes by class, and the task is {graph.task}. Use split=auto, or "
            "split=ratio without split.stratified."
        )
    seed = seed if split.of_seed is None else split.of_seed
    split = _resolve(graph, split)
    if isinstance(split, StoredSplit):
        parts = _stored(graph, split, seed)
    elif isinstance(split, AutoSplit):
        parts = _one_test_set(graph, split, seed)
    elif isinstance(split, TorchSplit):
        parts = _per_class_by_torch(graph, split.seed)
    elif isinstance(split, PerClassSplit):
        parts = _per_class(graph, split, _shuffled(graph, split.seed, _draw(split, seed)))
    else:
        assert isinstance(split, RatioSplit)
        parts = _ratio(graph, split, _shuffled(graph, split.seed, _draw(split, seed)))
    train, val, test = (np.sort(nodes[graph.labels[nodes] != UNLABELLED]) for nodes in parts)
    for name, nodes in (("training", train), ("test", test)):
        if len(nodes) == 0:
            raise GnnrunError(
                f"The split ({describe_split(graph, split)}) has no labelled {name} node. "
                "Label more nodes, or choose another split, such as split=ratio."
            )
    return NodeSplit(train, val, test)


def never_tested(graph: Graph) -> np.ndarray:
    """Labelled nodes that `split=auto` tests with no seed, and no two of which are copies."""
    originals = find_copies(graph.features, graph.labels)
    if graph.splits is None:
        auto = AutoSplit(name="auto")
        nodes = np.concatenate(_one_test_set(replace(graph, originals=originals), auto, 0)[:2])
    else:
        is_known = np.isin(graph.splits[0], [TRAIN, VAL]) & (graph.labels != UNLABELLED)
        nodes = np.flatnonzero(is_known & (graph.splits != TEST).all(axis=0))
    return nodes if originals is None else nodes[np.unique(originals[nodes], return_index=True)[1]]


def describe_split(graph: Graph, split: Split) -> str:
    if split.of_seed is None:
        return _describe(graph, split)
    description = _describe(graph, split).replace(", one per run", "")
    return description if description == "public" else f"{description}, as for seed {split.of_seed}"


def _describe(graph: Graph, split: Split) -> str:
    split = _resolve(graph, split)
    if isinstance(split, StoredSplit):
        if graph.splits is None or len(graph.splits) == 1:
            return split.name
        which = "one per run" if split.index is None else f"number {split.index}"
        return f"{split.name} ({len(graph.splits)} stored, {which})"
    if isinstance(split, AutoSplit):
        drawn = (
            "one fixed stratified 60/20/20" if split.fixed else "stratified 60/20/20, one test set"
        )
        if graph.task != "classification":
            drawn = drawn.replace("stratified ", "")
        return drawn if graph.originals is None else f"{drawn}, copies together"
    if isinstance(split, PerClassSplit):
        val = f"{split.val} per class" if split.val_per_class else split.val
        sizes = f"{split.train} per class/{val}/{split.test}"
    elif isinstance(split, RatioSplit):
        shares = (split.train, split.val, 1 - split.train - split.val)
        sizes = "/".join(f"{100 * share:.3g}" for share in shares)
        sizes = f"stratified {sizes}" if split.stratified else sizes
    else:
        return split.name
    if split.fixed:
        return f"one fixed {sizes}"
    return f"random {sizes}, {split.cycle} in turn" if split.cycle else f"random {sizes}"


def _resolve(graph: Graph, split: Split) -> Split:
    if isinstance(split, TimeSplit):  # The reader has stored it as the graph's own.
        return StoredSplit(name=f"in order of {split.column}", index=0)
    if isinstance(split, TorchSplit) and graph.splits_name == split.name:
        return StoredSplit(name=split.name, index=None)
    if not isinstance(split, AutoSplit):
        return split
    if graph.splits is not None:
        if split.seed:
            raise GnnrunError(
                "This dataset has a split of its own, so split.seed has no effect. Remove it, or "
                "choose split=ratio."
            )
        return StoredSplit(name="public", index=0 if split.fixed else None)
    if not split.redraw_test:
        return split
    return RatioSplit(
        name="ratio",
        train=AUTO_TRAIN,
        val=AUTO_VAL,
        stratified=True,
        seed=split.seed,
        fixed=split.fixed,
        cycle=None,
    )


def _stored(graph: Graph, split: StoredSplit, seed: int) -> Parts:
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


def _draw(split: RandomSplit, seed: int) -> int:
    if split.fixed:
        return 0
    if split.cycle:
        return seed % split.cycle
    return seed


def _shuffled(graph: Graph, split_seed: int, draw: int) -> np.ndarray:
    rng = np.random.default_rng([split_seed, draw])
    return rng.permutation(np.flatnonzero(graph.labels != UNLABELLED))


def rank_in_group(groups: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """For each entry, the number of earlier entries in its group, or the sum of their `sizes`."""
    order = np.argsort(groups, kind="stable")
    ordered = np.ones(len(groups), np.int64) if sizes is None else sizes[order]
    before = ordered.cumsum() - ordered
    rank = np.empty(len(groups), np.int64)
    rank[order] = before - before[groups[order].searchsorted(groups[order])]
    return rank


def _ends(train: float, val: float, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranks at which training and validation end, in groups of `size` nodes."""
    train_end = np.maximum(1, np.round(train * size))  # The rarest class still trains.
    return train_end, np.maximum(train_end, np.round((train + val) * size))


def _ratio(graph: Graph, split: RatioSplit, nodes: np.ndarray) -> Parts:
    groups = graph.labels[nodes] if split.stratified else np.zeros(len(nodes), np.int64)
    rank = rank_in_group(groups)
    train_end, val_end = _ends(split.train, split.val, np.bincount(groups)[groups])
    is_train, is_test = rank < train_end, rank >= val_end
    return nodes[is_train], nodes[~is_train & ~is_test], nodes[is_test]


def _one_test_set(graph: Graph, split: AutoSplit, seed: int) -> Parts:
    """Stratified. The first draw sets the test nodes aside, and each seed divides the others.
    Copies go where their original goes."""
    labels, labelled = graph.labels, np.flatnonzero(graph.labels != UNLABELLED)
    originals = np.arange(graph.num_nodes) if graph.originals is None else graph.originals
    sizes = np.bincount(originals[labelled], minlength=graph.num_nodes)
    train_end, val_end = _ends(AUTO_TRAIN, AUTO_VAL, np.bincount(labels[originals[labelled]]))
    roles = np.full(graph.num_nodes, VAL)
    nodes = _shuffled(graph, split.seed, 0)
    nodes = nodes[sizes[nodes] > 0]
    roles[nodes[rank_in_group(labels[nodes], sizes[nodes]) >= val_end[labels[nodes]]]] = TEST
    nodes = _shuffled(graph, split.seed, 0 if split.fixed else seed)
    nodes = nodes[(sizes[nodes] > 0) & (roles[nodes] != TEST)]
    roles[nodes[rank_in_group(labels[nodes], sizes[nodes]) < train_end[labels[nodes]]]] = TRAIN
    train, val, test = (labelled[roles[originals[labelled]] == role] for role in (TRAIN, VAL, TEST))
    return train, val, test


def _per_class(graph: Graph, split: PerClassSplit, nodes: np.ndarray) -> Parts:
    labels = graph.labels[nodes]
    sizes, rank = np.bincount(labels), rank_in_group(labels)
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
