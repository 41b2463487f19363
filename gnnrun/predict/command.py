"""`gnnrun predict`: every seed's model on every node, averaged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rich.console import Console

from gnnrun.config.datasets import NetworkxDataset
from gnnrun.config.metrics import METRICS, TASK_METRICS
from gnnrun.config.schema import Config
from gnnrun.data.graph import UNLABELLED
from gnnrun.data.shift import find_shifts
from gnnrun.data.tables.later import Additions
from gnnrun.data.tables.sheet import matching
from gnnrun.errors import GnnrunError, suggest
from gnnrun.files import sha256
from gnnrun.outputs import free_name
from gnnrun.predict import graphs, output
from gnnrun.predict.estimates import Estimates, restored
from gnnrun.predict.graphs import Target
from gnnrun.report.console import say
from gnnrun.report.wording import score_text
from gnnrun.results import folders
from gnnrun.results.model_code import require_same_code
from gnnrun.results.records import Result
from gnnrun.results.reopening import config_of, reopen
from gnnrun.training.devices import device_notes

GRAPH_KEYS = ("dataset.nodes", "dataset.edges", "dataset.features")
ADDITION_KEYS = ("new_nodes", "new_edges", "new_features")
READING_KEYS = ("id", "source", "target", "weight", "drop_dangling", "encoding", "decimal")
DATA_KEYS = [
    *ADDITION_KEYS,
    "allow_shift",
    *GRAPH_KEYS,
    *(f"dataset.{key}" for key in (*READING_KEYS, "separator", "path")),
]


def predict(folder: Path, settings: Mapping[str, str], trusted: bool, console: Console) -> None:
    result, config, files, outputs = _open_request(folder, settings, trusted, console)
    source = " ".join(sha256(path) for path in files.values())
    name = "-".join(["predictions", *(path.stem for path in dict.fromkeys(files.values()))])
    outputs.setdefault("out", free_name(folder / f"{name}.csv", source))

    target = _target(folder, result, config, files)
    for note in [*target.notes, *_shift_notes(target, config, settings.get("allow_shift"))]:
        say(console, note, "yellow")
    for path in outputs.values():
        output.require_room(path, target.graph)
    with TemporaryDirectory() as scratch:
        estimates, roles = _run_seeds(folder, result, config, target, outputs, Path(scratch, "all"))
        escaped = output.write_predictions(outputs["out"], target, estimates, roles, source)
        score = _score_new(folder, result, config, target, estimates, Path(scratch, "new"))

    graph, seeds = target.graph, len(result.runs)
    if "embeddings" in outputs:
        say(console, f"Embeddings, from seed {result.runs[0].seed}: {outputs['embeddings']}")
    what = "generated nodes" if graph.generated else "nodes"
    whose = f"the mean of {seeds} seeds" if seeds > 1 else f"seed {result.runs[0].seed}"
    say(console, f"Predictions for {graph.num_nodes:,} {what}, from {whose}: {outputs['out']}")
    if escaped:
        note = (
            f"Text that a spreadsheet would run, such as {min(escaped)}, is escaped with a leading "
            "apostrophe. out=FILE.xlsx and out=FILE.parquet keep it as it is."
        )
        say(console, note, "yellow")
    if score:
        say(console, score)


def predict_parts(
    folder: Path,
    settings: Mapping[str, str],
    allow_shift: Sequence[str] | None,
    trusted: bool,
    console: Console,
) -> list[output.Part]:
    """The table that `predict` would write, in memory."""
    result, config, files, _ = _open_request(folder, settings, trusted, console)
    target = _target(folder, result, config, files)
    for note in [*target.notes, *_shift_notes(target, config, allow_shift)]:
        say(console, note, "yellow")
    with TemporaryDirectory() as scratch:
        estimates, roles = _run_seeds(folder, result, config, target, {}, Path(scratch, "all"))
        parts = list(output.prediction_parts(target, estimates, roles))
        if score := _score_new(folder, result, config, target, estimates, Path(scratch, "new")):
            say(console, score)
    return parts


def _open_request(
    folder: Path, settings: Mapping[str, str], trusted: bool, console: Console
) -> tuple[Result, Config, dict[str, Path], dict[str, Path]]:
    """The run, its config with these settings, the files to read, and the files to write."""

    def paths(*keys: str) -> dict[str, Path]:
        return {key: Path(settings[key]).expanduser() for key in keys if key in settings}

    result = folders.read_finished(folder)
    reopen(result, folder, trusted)
    if "dataset.path" in settings and isinstance(config_of(result, {}).dataset, NetworkxDataset):
        both_tables = dict.fromkeys(("dataset.nodes", "dataset.edges"), settings["dataset.path"])
        settings = {**both_tables, **settings}
    files, outputs = paths(*GRAPH_KEYS, *ADDITION_KEYS), paths(*output.SUFFIXES)
    own_keys = (*outputs, *ADDITION_KEYS, "allow_shift")
    changes = {key: value for key, value in settings.items() if key not in own_keys}
    config = config_of(result, {"device": "auto", **changes})
    _check_request(result, config, files, outputs)
    require_same_code(config, folder)
    for note in device_notes(config.device):
        say(console, f"device=auto: {note}", "yellow")
    return result, config, files, outputs


def _check_request(
    result: Result, config: Config, files: Mapping[str, Path], outputs: Mapping[str, Path]
) -> None:
    stored = config_of(result, {}).dataset
    values = [*vars(stored).values(), *vars(config.dataset).values(), *files.values()]
    output.check_destinations(outputs, [value for value in values if isinstance(value, Path)])
    if "embeddings" in outputs and not config.model.trains:
        raise GnnrunError(f"{result.model} learns no embeddings. Remove embeddings=.")
    if files.keys().isdisjoint(GRAPH_KEYS):
        return
    if not files.keys().isdisjoint(ADDITION_KEYS):
        raise GnnrunError(
            "new_nodes= and new_edges= add to the training graph, and dataset.nodes= and "
            "dataset.edges= replace it. Give one pair or the other."
        )
    if not files.keys() >= {"dataset.nodes", "dataset.edges"}:
        raise GnnrunError(
            "A replacement graph needs both dataset.nodes=FILE and dataset.edges=FILE. To add to "
            "the training graph, give new_nodes=FILE new_edges=FILE."
        )
    reads_matrix = isinstance(getattr(stored, "features", None), Path)
    if reads_matrix != ("dataset.features" in files):
        remedy = "also reads a matrix. Add" if reads_matrix else "reads no matrix. Remove"
        raise GnnrunError(f"The model {remedy} dataset.features=FILE.")


def _target(folder: Path, result: Result, config: Config, files: Mapping[str, Path]) -> Target:
    if not files:
        return graphs.own_graph(folder, result, config)
    # Settings such as dataset.source describe the new files, and not those of training.
    stored = replace(config, dataset=config_of(result, {}).dataset)
    if "dataset.nodes" in files:
        return graphs.other_graph(folder, result, stored, config)
    additions = Additions(*(files.get(key) for key in ADDITION_KEYS))
    return graphs.grown_graph(folder, result, stored, config, additions)


def _shift_notes(
    target: Target, config: Config, allow_shift: str | Sequence[str] | None
) -> list[str]:
    """Stop at a large shift that the user has not allowed, and describe the others."""
    if target.trained_profile is None or not config.model.reads_features:
        if allow_shift is not None:
            raise GnnrunError(
                "allow_shift has no effect, as no new features are tested. Remove it."
            )
        return []
    columns, allowed = list(target.trained_profile), set()
    if isinstance(allow_shift, str):
        allow_shift = allow_shift.strip("[]").split(",")
    for name in filter(None, allow_shift or ()):
        if not (places := matching(name.strip(), columns)):
            raise GnnrunError(f"allow_shift: no column {name} is tested. {suggest(name, columns)}")
        allowed |= {columns[place] for place in places}
    codebook = target.graph.codebook
    profiles = [codebook[key] for key in ("profile", "new_profile") if key in codebook]
    shifts = find_shifts(target.trained_profile, profiles)
    if stopping := [each for each in shifts if each.is_large and each.column not in allowed]:
        found = "; ".join(f"{each.column} has {each.description}" for each in stopping)
        names = ",".join([*sorted(allowed), *(each.column for each in stopping)])
        raise GnnrunError(
            f"The new data is unlike the training data: {found}. Check its units and spellings, "
            f"or train again. To predict all the same, add allow_shift=[{names}]."
        )
    return [f"{each.column}: {each.description}" for each in shifts]


def _run_seeds(
    folder: Path,
    result: Result,
    config: Config,
    target: Target,
    outputs: Mapping[str, Path],
    scratch: Path,
) -> tuple[Estimates, np.ndarray]:
    """Every node's estimates, and its role in the seeds' splits."""
    graph = target.graph
    nodes, roles = np.arange(graph.num_nodes), None
    estimates = Estimates(nodes, len(graph.classes), result.runs, scratch)
    for run in result.runs:
        split = target.split_of(run.seed)
        with restored(config, graph, split, folder, run) as predictor:
            estimates.add(predictor)
            if "embeddings" in outputs and run is result.runs[0]:
                embeddings = predictor.learner.embeddings(nodes, predictor.shown_at_test)
                output.write_embeddings(outputs["embeddings"], graph, embeddings.cpu().numpy())
        own = np.full(graph.num_nodes, "", object)
        if target.has_roles:
            own[split.train], own[split.val], own[split.test] = "train", "val", "test"
            own[target.new] = "new"
        roles = own if roles is None else np.where(roles == own, own, "mixed")
    assert roles is not None
    return estimates, roles


def _score_new(
    folder: Path,
    result: Result,
    config: Config,
    target: Target,
    estimates: Estimates,
    scratch: Path,
) -> str | None:
    """The score on labelled nodes that training never saw, with their labels hidden."""
    graph = target.graph
    is_labelled = graph.labels != UNLABELLED
    if target.other_classes is not None:
        is_labelled |= target.other_classes != ""
    nodes = target.new[is_labelled[target.new]]
    if not len(nodes):
        return None
    if not target.has_roles:  # A model that reads labels has seen these.
        estimates = Estimates(nodes, len(graph.classes), result.runs, scratch)
        for run in result.runs:
            split = target.split_of(run.seed)
            split = replace(split, train=np.setdiff1d(split.train, nodes))
            if not len(split.train) and config.spreads_labels:
                return "The new nodes are not scored, as hiding their labels leaves none to spread."
            with restored(config, graph, split, folder, run) as predictor:
                estimates.add(predictor)
    mean = np.concatenate([values[np.isin(chunk, nodes)] for chunk, values in estimates])
    scores = estimates.objective.scores_of_estimates(mean, estimates.fitted, graph.truth[nodes])
    shown = dict.fromkeys([TASK_METRICS[graph.task][0], result.metric])
    figures = [f"{METRICS[m].title} {score_text(m, scores[m])}" for m in shown if m in scores]
    if not figures:  # R² takes two different amounts.
        figures = [f"{METRICS[m].title} {score_text(m, value)}" for m, value in scores.items()]
    text = f"On the {len(nodes):,} new nodes that have labels, which were hidden from the model: "
    text += f"{', '.join(figures)}."
    if not target.has_roles and config.spreads_labels:
        text += " The predictions themselves were made with those labels."
    if unknown := np.count_nonzero(graph.labels[nodes] == UNLABELLED):
        text += f" {unknown:,} are of classes that it does not know, and count as wrong."
    return text
