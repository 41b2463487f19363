"""WikiCS, from the one JSON file of Mernyei and Cangea 2020."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.config.datasets import PresplitDataset
from gnnrun.data.graph import Graph
from gnnrun.data.readers import heterophilous, npz

locate = heterophilous.locate


def read(dataset: PresplitDataset, files: list[Path], data_dir: Path) -> Graph:
    try:
        arrays = _as_arrays(json.loads(files[0].read_bytes()))
    except (KeyError, TypeError) as error:
        raise ValueError(repr(error)) from error
    return heterophilous.with_wanted_splits(npz.from_arrays(arrays, dataset, None), dataset)


def _as_arrays(content: dict[str, Any]) -> npz.Arrays:
    """In the heterophilous layout. Validation takes in the nodes set aside for early stopping, as
    one set of nodes here chooses both the epoch and the settings."""
    edges = [(node, other) for node, linked in enumerate(content["links"]) for other in linked]
    return {
        "node_features": np.array(content["features"], np.float32),
        "node_labels": np.array(content["labels"], np.int64),
        "edges": np.array(edges, np.int64),
        "train_masks": np.array(content["train_masks"], bool),
        "val_masks": np.logical_or(content["val_masks"], content["stopping_masks"]),
        "test_masks": np.array(content["test_mask"], bool),
    }
