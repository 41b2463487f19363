"""Each task's objective, the scoring that suits a graph, and what does not suit it."""

import numpy as np

from gnnrun.config.automatic import with_scoring
from gnnrun.config.datasets import OwnDataset
from gnnrun.config.metrics import METRICS, TASK_METRICS
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.errors import GnnrunError
from gnnrun.training.objectives.base import Objective
from gnnrun.training.objectives.classification import Classification
from gnnrun.training.objectives.multilabel import Multilabel
from gnnrun.training.objectives.regression import Regression
from gnnrun.training.stopping import monitored_metrics

OBJECTIVES: dict[str, type[Objective]] = {
    "classification": Classification,
    "multilabel": Multilabel,
    "regression": Regression,
}
RARE, DOMINANT = 0.1, 0.7  # Shares of the training nodes.
FEWEST_TO_MONITOR = 10  # Validation nodes outside the commonest class.


def suited_to(config: Config, graph: Graph) -> Config:
    """The config with its `auto` scoring settled. It is refused if it does not suit the task."""
    is_own = isinstance(config.dataset, OwnDataset) and config.dataset.reader != "pyg"
    metric, monitor = TASK_METRICS[graph.task][0], "val_loss"
    if graph.task == "classification" and is_own and config.metric == "auto":
        metric, monitor = _against_the_majority(graph, draw_split(graph, config.split, 0))
    elif graph.task == "multilabel":
        monitor = "val_micro_f1"
    config = with_scoring(config, metric, monitor, is_own or graph.task != "classification")
    _require_metrics(config, graph.task)
    _require_parts(config, graph.task)
    return config


def _against_the_majority(graph: Graph, split: NodeSplit) -> tuple[str, str]:
    """A metric and a monitor that always guessing the commonest class cannot win."""
    counts = np.bincount(graph.labels[split.train])
    commonest = counts.max() / counts.sum()
    val_labels = graph.labels[split.val]
    others = np.count_nonzero(val_labels != counts.argmax())
    if len(graph.classes) > 2 and commonest < DOMINANT:
        return "acc", "val_loss"
    if others in (0, len(val_labels)):  # Then no ranking of the validation nodes is defined.
        return "f1", "val_loss"
    for_two_classes = "ap" if 1 - commonest < RARE else "auc"
    metric = "f1" if len(graph.classes) > 2 else for_two_classes
    return metric, f"val_{metric}" if others >= FEWEST_TO_MONITOR else "val_loss"


def _require_metrics(config: Config, task: str) -> None:
    monitored = monitored_metrics(config) if config.model.trains else set()
    wanted = [config.metric, *sorted(name.removeprefix("val_") for name in monitored)]
    for name in wanted:
        if name in METRICS and name not in TASK_METRICS[task]:
            raise GnnrunError(
                f"The task is {task}, which has no {METRICS[name].title}. Set metric, and any "
                f"monitor, to one of {', '.join(TASK_METRICS[task])}, with stopping=patience. "
                "If that is not the task you meant, set dataset.task."
            )


def _require_parts(config: Config, task: str) -> None:
    needs = {
        "model=unimp": (config.model.name == "unimp", "classification"),
        "trainer.class_weights=true": (config.trainer.class_weights, "classification"),
        "postprocess=correct_smooth": (
            config.postprocess.name == "correct_smooth",
            "classification",
        ),
        "trainer.save_embeddings=true": (config.trainer.save_embeddings, "classification"),
        "postprocess=residual": (config.postprocess.name == "residual", "regression"),
    }
    for part, (is_used, needed) in needs.items():
        if is_used and task != needed:
            raise GnnrunError(f"{part} is for {needed}, and the task is {task}. Remove it.")
