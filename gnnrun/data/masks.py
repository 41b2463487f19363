"""A source's own training, validation and test masks -> `Graph.splits`."""

import re
from collections.abc import Mapping

import numpy as np

from gnnrun.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnrun.errors import GnnrunError

HELD_OUT = 0.2
ROLE_NAMES = {TRAIN: "training", VAL: "validation", TEST: "test"}
ROLE_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VAL),
    **dict.fromkeys(("test", "testing"), TEST),
}
_KINDS = "masks?|idx|index|indices|ids?|nodes|set|split|flag"
_MASK_NAME = re.compile(rf"(?:is|in|{_KINDS})?_?({'|'.join(ROLE_WORDS)})_?(?:{_KINDS})?")


def mask_role(name: str) -> int | None:
    """The role that a name such as train_mask, is_test or idx_val stands for."""
    match = _MASK_NAME.fullmatch(name.lower())
    return ROLE_WORDS[match[1]] if match else None


def as_mask(array: np.ndarray, name: str, nodes: int) -> np.ndarray:
    """A mask, from one or from the indices of its nodes. Either may have a row for each split."""
    is_flags = array.dtype == bool or np.isin(array, (0, 1)).all()
    if array.ndim == 2 and array.shape[1] != nodes == array.shape[0] and is_flags:
        return array.T
    if array.ndim in (1, 2) and is_flags and (array.shape[-1] == nodes or array.shape[-1] > 2):
        return array
    is_whole = array.ndim in (1, 2) and array.dtype.kind in "iuf" and not (array % 1).any()
    if not is_whole or (array.size and not 0 <= array.min() <= array.max() < nodes):
        raise GnnrunError(
            f"{name} is neither a mask nor indices of the {nodes:,} nodes. Give true or false for "
            "each node, or node numbers that start from 0."
        )
    indices = np.atleast_2d(array.T if array.shape[1:] == (1,) else array).astype(np.int64)
    mask = np.zeros((len(indices), nodes), bool)
    np.put_along_axis(mask, indices, True, axis=1)
    return mask


def splits_from_masks(masks: Mapping[int, np.ndarray]) -> tuple[np.ndarray, list[str]]:
    """`masks` are by role, of shape [nodes] or [splits, nodes]. The notes say how any missing one
    was made up, which never takes a node from the validation or test mask."""
    if masks.keys() == {VAL}:
        raise GnnrunError("A validation mask alone is no split. Add a training mask, or remove it.")
    members = np.array(np.broadcast_arrays(*(np.atleast_2d(mask) != 0 for mask in masks.values())))
    if (members.sum(axis=0) > 1).any():
        raise GnnrunError(
            "The stored split puts a node in more than one of training, validation and test. "
            "Make the masks disjoint, or remove them."
        )
    splits, notes = np.select(list(members), list(masks), UNUSED).astype(np.int8), []
    for role in {TRAIN, TEST} - masks.keys():
        splits[splits == UNUSED] = role
        notes.append(f"no {ROLE_NAMES[role]} mask: the nodes in no mask take that part")
    if VAL not in masks:
        notes.append(hold_out(splits, TRAIN if TEST in masks else TEST))
    return splits, notes


def hold_out(splits: np.ndarray, role: int) -> str:
    """Move some nodes of `role` to validation, in place."""
    for roles in splits:
        nodes = np.random.default_rng(0).permutation(np.flatnonzero(roles == role))
        roles[nodes[: round(HELD_OUT * len(nodes))]] = VAL
    return f"{HELD_OUT:.0%} of the {ROLE_NAMES[role]} nodes are held out for validation"
