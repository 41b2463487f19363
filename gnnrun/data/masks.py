"""A source's own training, validation and test masks -> `Graph.splits`."""

from collections.abc import Mapping

import numpy as np

from gnnrun.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnrun.errors import GnnrunError

HELD_OUT = 0.2
ROLE_NAMES = {TRAIN: "training", VAL: "validation", TEST: "test"}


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
