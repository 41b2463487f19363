"""`gnnrun predict`: every seed's model on every node, averaged."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.console import Console

from gnnrun.config import Config, TableDataset
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, Graph
from gnnrun.data.load import load_graph
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.data.tables.assembly import read_tables
from gnnrun.data.tables.sheet import folded
from gnnrun.data.transforms import prepare
from gnnrun.errors import GnnrunError
from gnnrun.experiment import Classifier, running
from gnnrun.launch.jobs import require_same_data, stored_config
from gnnrun.predict import output
from gnnrun.report.console import say
from gnnrun.results import folders
from gnnrun.results.records import Result
from gnnrun.targets import require_trust
from gnnrun.training import checkpoints
from gnnrun.training.devices import available_devices

FILE_KEYS = ("nodes", "edges", "features")
READING_KEYS = ("id", "source", "target", "weight", "drop_dangling", "encoding", "decimal")
DATASET_KEYS = [f"dataset.{key}" for key in (*FILE_KEYS, *READING_KEYS, "path")]
ROLE_NAMES = {UNUSED: "", TRAIN: "train", VAL: "val", TEST: "test", -1: "mixed"}


def predict(folder: Path, settings: dict[str, str], trusted: bool, console: Console) -> None:
    out = Path(settings.pop("out", folder / "predictions.csv")).expanduser()
    embeddings_out = (
        Path(settings.pop("embeddings")).expanduser() if "embeddings" in settings else None
    )
    result = _stored_result(folder)
    require_trust(result.config, trusted)
    stored = stored_config(result, folder, {})
    config = stored_config(result, folder, {"device": "auto", **settings})
    reads_matrix = isinstance(getattr(stored.dataset, "features", None), Path)
    if reads_matrix and "dataset.nodes" in settings and "dataset.features" not in settings:
        raise GnnrunError("The model also reads a matrix. Add dataset.features=FILE.")
    values = [*vars(stored.dataset).values(), *vars(config.dataset).values()]
    inputs = [value for value in values if isinstance(value, Path)]
    output.check_destinations(out, embeddings_out, inputs)
    if embeddings_out and not config.model.trains:
        raise GnnrunError(f"{result.model} learns no embeddings. Remove embeddings=.")
    device = available_devices(config.device)[0]

    is_new = any(f"dataset.{key}" in settings for key in FILE_KEYS)
    if is_new:
        graph, known = _new_graph(folder, result, config)
    else:
        graph = load_graph(config.dataset, config.data_dir, config.cache_dir)
        tip = " To treat them as a new graph, add dataset.nodes=FILE dataset.edges=FILE."
        require_same_data(result, graph, tip if isinstance(config.dataset, TableDataset) else "")
        known = np.array([*graph.classes, ""], object)[graph.labels]

    nodes, chances = np.arange(graph.num_nodes), torch.zeros(graph.num_nodes, len(graph.classes))
    roles = embeddings = None
    for run in result.runs:
        # On a new graph, a model that reads labels may read all that are given.
        labelled = np.flatnonzero(graph.labels != UNLABELLED)
        split = (
            NodeSplit(labelled, nodes[:0], nodes[:0])
            if is_new
            else draw_split(graph, config.split, run.seed)
        )
        with running(config, device, run.threads) as place:
            classifier = _restored(
                config, graph, split, place, folders.SeedFolder(folder, run.seed)
            )
            logits = classifier.logits(nodes, classifier.shown_at_test)
            if config.model.tests_with_val_labels and len(split.val):  # As they were validated.
                logits[split.val] = classifier.logits(split.val, split.train)
            chances += logits.softmax(dim=1) / len(result.runs)
            if embeddings_out and embeddings is None and classifier.inference:
                embeddings = (
                    classifier.inference.embeddings(nodes, classifier.shown_at_test).cpu().numpy()
                )
        own = np.full(graph.num_nodes, UNUSED)
        if not is_new:
            own[split.train], own[split.val], own[split.test] = TRAIN, VAL, TEST
        roles = own if roles is None else np.where(roles == own, own, -1)
    if not chances.isfinite().all():
        raise GnnrunError("Some predictions are not finite. Check the features for extreme values.")

    assert roles is not None
    role_names = np.array(list(ROLE_NAMES.values()), object)[roles]
    output.write_predictions(out, graph, chances.numpy(), known, role_names)
    seeds = (
        f"the mean of {len(result.runs)} seeds"
        if len(result.runs) > 1
        else f"seed {result.runs[0].seed}"
    )
    count = f"{graph.num_nodes:,}{' generated' * graph.generated}"
    say(console, f"Predictions for {count} nodes, from {seeds}: {out}")
    if embeddings_out and embeddings is not None:
        output.write_embeddings(embeddings_out, graph, embeddings)
        say(
            console,
            f"Embeddings, from seed {result.runs[0].seed}: {embeddings_out}",
        )


def _stored_result(folder: Path) -> Result:
    jobs = folders.find_jobs([folder])
    if folder not in jobs:
        raise GnnrunError(
            f"{folder} holds {len(jobs)} experiment(s) in subfolders. Name one, such as {jobs[0]}."
        )
    result = folders.read_result(folder)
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
    known = np.array([*graph.classes, ""], object)[graph.labels]
    index = {folded(name): position for position, name in enumerate(result.data.classes)}
    labels = np.array(
        [*(index.get(folded(name), UNLABELLED) for name in graph.classes), UNLABELLED]
    )[graph.labels]
    if (labels == UNLABELLED).all() and (
        not config.model.trains or config.postprocess.name != "none"
    ):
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
                "restore the version that it was trained with."
            ) from error
    return classifier
