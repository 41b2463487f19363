"""The columns of a node table that say which nodes train, validate and test."""

from collections.abc import Mapping, Sequence

import numpy as np

from gnnrun.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnrun.data.masks import ROLE_WORDS, hold_out, mask_role, splits_from_masks
from gnnrun.data.tables.column import Column, without_floats
from gnnrun.data.tables.sheet import Sheet, bare
from gnnrun.errors import GnnrunError

NO_ROLE = ("", "none", "unused", "predict", "unlabeled", "unlabelled", "na", "n/a", "nan", "null")
ROLES = ROLE_WORDS | dict.fromkeys((*NO_ROLE, "#n/a", "<na>", "?", "\\n"), UNUSED)
ROLE_COLUMNS = {"set", "subset", "partition", "fold", "mask", "role", "dataset"}
FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "t", "y"), 1),
    **dict.fromkeys(("0", "false", "no", "f", "n", ""), 0),
}


def read_split(
    nodes: Sheet, indices: Sequence[int], setting: str | None
) -> tuple[np.ndarray | None, list[int], list[str]]:
    """The split that any of the columns `indices` hold, those columns, and notes."""
    chosen = None if setting in (None, "none") else nodes.column(str(setting), "dataset.split")
    if chosen is not None and _holds(nodes.cells(chosen), FLAGS):
        roles, masks = None, _mask_columns(nodes, indices, chosen)
    else:
        roles = _role_column(nodes, indices) if chosen is None else chosen
        masks = _mask_columns(nodes, [index for index in indices if index != roles], None)
    if len(masks) == 1 and chosen is None and bare(nodes.names[min(masks.values())]) in ROLE_WORDS:
        if roles is None and setting is None:
            name = nodes.names[min(masks.values())]
            raise GnnrunError(
                f"In {nodes.path}, {name} could mark the split or be a feature. Set "
                f"dataset.split={name} for a split, or dataset.keep=[{name}] for a feature."
            )
        masks = {}
    columns = [*([] if roles is None else [roles]), *masks.values()]  # Never features.
    names = ", ".join(nodes.names[index] for index in columns)
    if not columns or setting == "none":
        return None, columns, [f"{names}: left out"] if columns else []
    if roles is None:
        flags = {role: _mapped(nodes.cells(i), FLAGS, "true or false") for role, i in masks.items()}
        splits, notes = splits_from_masks(flags)
    else:
        splits = _mapped(nodes.cells(roles), ROLES, "train, val, test or empty")
        splits = splits.astype(np.int8)[None]
        notes = [] if VAL in splits else [hold_out(splits, TRAIN)]
    return splits, columns, [f"{names}: split", *notes]


def _role_column(nodes: Sheet, indices: Sequence[int]) -> int | None:
    """One named split or, whatever its name, one of words such as train and test."""
    for index in indices:
        if bare(nodes.names[index]) == "split":
            return index
    for index in indices:
        is_usual = bare(nodes.names[index]) in ROLE_COLUMNS
        head = {(row[index] or "").lower() for row in nodes.head[nodes.first_row :]}
        if is_usual or (head <= ROLES.keys() and not head.isdisjoint(ROLE_WORDS)):
            column = nodes.cells(index)
            found = {ROLES.get(value.lower()) for value in column.values}
            words = {value.lower() for value in column.values}
            if is_usual and (None not in found or "train" in words):
                return index
            # A company's departments may well be Training, Testing and Dev.
            is_plain = not words.isdisjoint(("train", "val", "valid", "validation"))
            if None not in found and is_plain and TRAIN in found and found & {VAL, TEST}:
                return index
    return None


def _mask_columns(nodes: Sheet, indices: Sequence[int], chosen: int | None) -> dict[int, int]:
    """By role. A name such as is_valid counts only for flags that can be part of a split."""
    masks = {} if chosen is None else {mask_role(bare(nodes.names[chosen])) or TRAIN: chosen}
    roles = {index: mask_role(bare(nodes.names[index])) for index in indices}
    named = [index for index, role in roles.items() if role is not None]
    for index in named:
        if bare(nodes.names[index]).endswith("mask"):
            masks.setdefault(roles[index] or TRAIN, index)
    for role in (TRAIN, TEST, VAL):
        for index in named:
            if roles[index] != role or role in masks or (role == VAL and not masks):
                continue
            column = nodes.cells(index)
            if _holds(column, FLAGS) and (role != VAL or _is_apart(column, nodes, masks)):
                masks[role] = index
    return dict(sorted(masks.items()))


def _is_apart(column: Column, nodes: Sheet, masks: Mapping[int, int]) -> bool:
    flags = [_mapped(each, FLAGS, "true or false") for each in nodes.columns([*masks.values()])]
    return not (_mapped(column, FLAGS, "") * sum(flags)).any()


def _holds(column: Column, meanings: Mapping[str, int]) -> bool:
    return all(value.lower() in meanings for value in without_floats(column.values))


def _mapped(column: Column, meanings: Mapping[str, int], allowed: str) -> np.ndarray:
    keys = [value.lower() for value in without_floats(column.values)]
    for key, value in zip(keys, column.values, strict=True):
        if key not in meanings:
            remedy = (
                "Correct it, set dataset.split=none to draw a split, or make it a feature with "
            )
            remedy += f"dataset.keep=[{column.name}]."
            raise column.fault(value, f"{value} is not {allowed}. {remedy}")
    return np.array([meanings[key] for key in keys])[column.codes]
