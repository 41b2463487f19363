"""Records of older formats, brought up to date as they are read.

A stored run keeps the splits and the scaling that it had, so each setting that format 2 added is
given the value under which nothing changes.
"""

import re
from typing import Any

from gnnrun.named_classes import HARMLESS

Record = dict[str, Any]
OWN_DATA = ("csv", "npz", "pyg")
SPLIT_COLUMNS = {"split", "trainmask", "valmask", "validmask", "testmask"}
ROLE_COLUMNS = {"set", "subset", "partition", "fold", "mask", "role", "dataset"}


def from_format_1(record: Record) -> Record:
    """Update a job, a result or a sweep in place, and return it."""
    for job in record.get("jobs", {}).values():
        from_format_1(job)
    if record.get("config"):
        _add_format_2_settings(record["config"], record.get("data"))
        record["config"] |= {"metric": record["metric"], "calibrate": False}
    record["format"] = 2
    return record


def _add_format_2_settings(config: Record, data: Record | None) -> None:
    dataset = config["dataset"]
    has_stored_split = dataset["reader"] in ("planetoid", "ogb")
    if data and data["split"].startswith(("public", "full")):
        has_stored_split = True
    if config["split"]["name"] == "auto":
        config["split"] |= {"seed": 0, "fixed": False, "redraw_test": not has_stored_split}
    if "head" in config["model"]:  # A family with the skeleton's settings.
        config["model"] |= {"pre_linear": False, "torch_linears": False}
    if config["model"]["name"] == "pyg":
        # PyG's basic models find nothing more in a benchmark, so those runs equal new ones.
        is_basic = re.fullmatch(HARMLESS["model"], config["model"]["_target_"]) is not None
        config["model"]["graph_inputs"] = is_basic and dataset["reader"] not in OWN_DATA
    if dataset["reader"] in OWN_DATA:
        dataset |= {"scale": False, "positions": "hashed", "task": "classification"}
    if dataset["reader"] == "csv":
        # Format 1 took the split from such a column even if `ignore` named it.
        names = SPLIT_COLUMNS | ROLE_COLUMNS if has_stored_split else SPLIT_COLUMNS
        ignore = [name for name in dataset["ignore"] if _bare(name) not in names]
        dataset |= {"ignore": ignore, "keep": [], "sets": [], "vectors": []}
        dataset |= {"separator": None, "label_separator": None, "text": "tfidf"}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def complete_codebook(stored: Record, reader: str, classes: list[str]) -> Record:
    """Add the decisions that format 1 made by rule and did not record. It left matrices and
    weights unscaled, knew one name for each mask, and took 1,000 and 1 for the same code."""
    if reader not in OWN_DATA or "matrix" in stored:
        return stored
    codebook = stored | {"task": "classification", "matrix": [], "weight_unit": 1}
    if reader != "csv":
        return codebook | {"masks": ["train_masks", "val_masks", "test_masks"]}
    additions = {"number": {"limit": None, "date": None}, "category": {"merges": True}}
    columns = [column | additions.get(column["kind"], {}) for column in stored["columns"]]
    reading = {"classes": classes, "merges_classes": True, "decimal": "point", "edge_list": True}
    return codebook | reading | {"columns": columns}
