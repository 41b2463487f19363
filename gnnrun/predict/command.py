"""`gnnrun predict`: every seed's model on every node, averaged."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.console import Console

from gnnrun.config import Config, TableDataset
from gnnrun.data.graph import UNLABELLED, Graph
from gnnrun.data.load import load_graph
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.data.tables.assembly import read_tables
from gnnrun.data.tables.sheet import folded
from gnnrun.data.transforms import prepare
from gnnrun.errors import GnnrunError
from gnnrun.experiment import running
from gnnrun.launch.jobs import config_of, reopen, require_same_data
from gnnrun.launch.own_model import require_same_code
from gnnrun.predict import output
from gnnrun.report.console import say
from gnnrun.results import folders
from gnnrun.results.records import Result
from gnnrun.training import checkpoints
from gnnrun.training.classifier import Classifier
from gnnrun.training.devices import available_devices, device_notes

FILE_KEYS = ("dataset.nodes", "dataset.edges", "dataset.features")
READING_KEYS = ("id", "source", "target", "weight", "drop_dangling", "encoding", "decimal")
DATASET_KEYS = [*FILE_KEYS, *(f"dataset.{key}" for key in (*READING_KEYS, "path"))]


def predict(folder: Path, settings: dict[str, str], trusted: bool, console: Console) -> None:
    new_files = [Path(settings[key]).stem for key in FILE_KEYS if key in settings]
    outputs = {"out": folder / f"{'-'.join(['predictions', *new_files])}.csv"}
    outputs |= {key: Path(settings[key]).expanduser() for key in output.SUFFIXES if key in settings}
    changes = {key: value for key, value in settings.items() if key not in outputs}
    result = _stored_result(folder)
    reopen(result, folder, trusted)
    config = _checked_config(result, changes, outputs)
    require_same_code(config, folder)
    for note in device_notes(config.device):
        say(console, f"device=auto: {note}", "yellow")

    if new_files:
        graph, known = _new_graph(folder, result, config)
        for note in graph.notes:
            say(console, note, "yellow")
    else:
        graph, known = _same_graph(result, config)
    nodes, roles = np.arange(graph.num_nodes), None
    # On a new graph, a model that reads labels may read all that are given.
    all_labelled = NodeSplit(nodes[graph.labels != UNLABELLED], nodes[:0], nodes[:0])
    chances = np.zeros((graph.num_nodes, len(graph.classes)), np.float32)
    for run in result.runs:
        split = all_labelled if new_files else draw_split(graph, config.split, run.seed)
        seed = folders.SeedFolder(folder, run.seed)
        with running(config, available_devices(config.device)[0], run.threads) as device:
            classifier = _restored(config, graph, split, device, seed)
            chances += _chances(classifier) / len(result.runs)
            if "embeddings" in outputs and run is result.runs[0] and classifier.inference:
                embeddings = classifier.inference.embeddings(nodes, classifier.shown_at_test)
                output.write_embeddings(outputs["embeddings"], graph, embeddings.cpu().numpy())
                say(console, f"Embeddings, from seed {run.seed}: {outputs['embeddings']}")
        own = np.full(graph.num_nodes, "", object)
        if not new_files:
            own[split.train], own[split.val], own[split.test] = "train", "val", "test"
        roles = own if roles is None else np.where(roles == own, own, "mixed")

    assert roles is not None
    output.write_predictions(outputs["out"], graph, chances, known, roles)
    seeds, what = len(result.runs), "generated nodes" if graph.generated else "nodes"
    source = f"the mean of {seeds} seeds" if seeds > 1 else f"seed {result.runs[0].seed}"
    say(console, f"Predictions for {graph.num_nodes:,} {what}, from {source}: {outputs['out']}")


def _checked_config(result: Result, changes: dict[str, str], outputs: dict[str, Path]) -> Config:
    stored, config = config_of(result, {}), config_of(result, {"device": "auto", **changes})
    values = [*vars(stored.dataset).values(), *vars(config.dataset).values()]
    output.check_destinations(outputs, [value for value in values if isinstance(value, Path)])
    if "embeddings" in outputs and not config.model.trains:
        raise GnnrunError(f"{result.model} learns no embeddings. Remove embeddings=.")
    reads_matrix = isinstance(getattr(stored.dataset, "features", None), Path)
    if reads_matrix and "dataset.nodes" in changes and "dataset.features" not in changes:
        raise GnnrunError("The model also reads a matrix. Add dataset.features=FILE.")
    return config


def _chances(classifier: Classifier) -> np.ndarray:
    split = classifier.split
    logits = classifier.logits(np.arange(classifier.graph.num_nodes), classifier.shown_at_test)
    if classifier.config.model.tests_with_val_labels and len(split.val):  # As they were validated.
        logits[split.val] = classifier.logits(split.val, split.train)
    if not logits.isfinite().all():
        raise GnnrunError("Some predictions are not finite. Check the features for extreme values.")
    return logits.softmax(dim=1).numpy()


def _same_graph(result: Result, config: Config) -> tuple[Graph, np.ndarray]:
    graph = load_graph(config.dataset, config.data_dir, config.cache_dir)
    tip = " To treat them as a new graph, add dataset.nodes=FILE dataset.edges=FILE."
    require_same_data(result, graph, tip if isinstance(config.dataset, TableDataset) else "")
    return graph, _label_texts(graph)


def _label_texts(graph: Graph) -> np.ndarray:
    return np.array([*graph.classes, ""], object)[graph.labels]  # UNLABELLED picks the last.


def _stored_result(folder: Path) -> Result:
    jobs = folders.find_jobs([folder])
    if folder not in jobs:
        raise GnnrunError(
            f"{folder} holds its experiments in subfolders. Name one, such as {jobs[0]}."
        )
    result = folders.read_result(folder)
    if not result.runs and result.failures:
        raise GnnrunError(f"{folder} has no model, as it failed: {result.failures[0].message}")
    if not result.runs:
        raise GnnrunError(
            f"{folder} has no finished run. Finish it with: {folders.resume_command(folder)}"
        )
    return result


def _new_graph(folder: Path, result: Result, config: Config) -> tuple[Graph, np.ndarray]:
    """The graph under the stored encoding and classes, and each node's label as its file has it."""
    if not isinstance(config.dataset, TableDataset):
        raise GnnrunError("New node and edge files need a model that was trained with dataset=csv.")
    assert result.data is not None
    graph = read_tables(config.dataset, folders.read_encoding(folder))
    known = _label_texts(graph)
    index = {folded(name): position for position, name in enumerate(result.data.classes)}
    stored_class = [index.get(folded(name), UNLABELLED) for name in graph.classes]
    labels = np.array([*stored_class, UNLABELLED])[graph.labels]
    spreads_labels = not config.model.trains or config.postprocess.name != "none"
    if spreads_labels and (labels == UNLABELLED).all():
        raise GnnrunError(
            f"This run spreads labels, and {config.dataset.nodes} has none. Label some nodes."
        )
    every_node = replace(config.dataset, labelled_only=False, largest_component=False)
    graph = prepare(replace(graph, labels=labels, classes=result.data.classes), every_node)
    if graph.num_features != result.data.features:
        raise GnnrunError(
            f"The new files give {graph.num_features:,} features, and the model reads "
            f"{result.data.features:,}. Check dataset.features."
        )
    return graph, known


def _restored(
    config: Config, graph: Graph, split: NodeSplit, device: torch.device, seed: folders.SeedFolder
) -> Classifier:
    classifier = Classifier(config, graph, split, device)
    if classifier.inference is not None:
        try:
            classifier.inference.model.load_state_dict(checkpoints.load(seed.checkpoint))
        except RuntimeError as error:
            raise GnnrunError(
                f"{seed.checkpoint} does not fit the model. If that is a class of your own, "
                "restore the code that it was trained with."
            ) from error
    return classifier
