"""What the JSON files of an output folder hold. `docs/results.md` describes every field."""

import itertools
import math
from typing import Any, NamedTuple

from msgspec import Struct

from gnnrun.config.metrics import as_gain

FORMAT = 2

Epoch = dict[str, float]  # One row of history.csv.
Confusion = list[tuple[int, int, int]]  # (true class, predicted class, nodes), where not zero.
DegreeBucket = tuple[int, int, int]  # (lowest degree, nodes right, nodes)


class Progress(NamedTuple):
    epoch: int
    epochs: int
    batch: int
    batches: int
    scores: Epoch | None = None


class Run(Struct, kw_only=True):
    """One finished seed. A score that the task does not define is None."""

    seed: int
    epochs: int = 0
    best_epoch: int = 0
    val_loss: float | None = None
    val_acc: float | None = None
    val_f1: float | None = None
    val_micro_f1: float | None = None
    val_auc: float | None = None
    val_ap: float | None = None
    val_r2: float | None = None
    val_mae: float | None = None
    val_rmse: float | None = None
    test_loss: float | None = None  # None in a search that never tests, as `auto`'s.
    test_margin: float | None = None  # Half the 95% interval of its metric, over test nodes.
    test_acc: float | None = None
    test_f1: float | None = None
    test_micro_f1: float | None = None
    test_auc: float | None = None
    test_ap: float | None = None
    test_r2: float | None = None
    test_mae: float | None = None
    test_rmse: float | None = None
    majority_acc: float | None = None
    split: str
    split_sizes: tuple[int, int, int]
    parameters: int = 0
    device: str
    threads: int
    processes: int
    seconds: float = 0
    train_seconds: float = 0
    first_epoch_seconds: float = 0
    confusion: Confusion = []
    by_degree: list[DegreeBucket] = []
    by_label: list[tuple[int, int, int]] = []  # (nodes right, nodes predicted, nodes that have it)
    baseline: dict[str, float] = {}  # The test scores of guessing the same for every node.
    curves: dict[str, list[tuple[float, float]]] = {}  # The points of the report's figures.
    fitted: dict[str, list[float]] = {}  # The label's scale, the calibration and the thresholds.

    @property
    def epoch_seconds(self) -> float:
        """The mean, without the first epoch, which loads or compiles the kernels."""
        if self.epochs <= 1:
            return self.train_seconds
        return (self.train_seconds - self.first_epoch_seconds) / (self.epochs - 1)


class Failure(Struct):
    seed: int | None  # None where the job could not start.
    message: str
    missing_data: bool = False


class Stat(Struct):
    mean: float
    std: float  # The sample standard deviation; 0 for a single run.
    n: int


class ClassScore(Struct):
    name: str
    precision: float
    recall: float
    f1: float
    support: float  # Test nodes, as a mean over the runs.


class DataInfo(Struct, kw_only=True):
    fingerprint: str
    generated: bool
    nodes: int
    edges: int
    features: int
    classes: list[str]
    split: str
    task: str = "classification"
    structural: bool = False  # The nodes have no features of their own.
    encoded: bool = False  # Whether reading recorded all its decisions, for encoding.json.


class Published(Struct, kw_only=True, forbid_unknown_fields=True):
    """A paper's figure, in percent."""

    mean: float
    std: float | None = None
    se: float | None = None  # Where the paper gives a standard error.
    n: int  # The independent runs or splits behind it.
    second_hand: bool = False


class Cell(Struct, kw_only=True):
    """A job's place in a paper's table."""

    title: str
    row: str
    published: Published | None
    changes: list[str]  # Overrides that depart from the recipe.
    metric: str | None = None  # Of the published figure, if an override gave the job another.


class Tuning(Struct, kw_only=True):
    """How `gnnrun tune` found a job's settings."""

    space: dict[str, str]
    scores: list[float | None]  # Each trial's on validation. None if it was stopped or failed.
    pruned: int
    splits: int  # A trial's score is the mean over so many.
    overlaps: bool  # Whether a test node of the job was a validation node of the trials.

    def best_scores(self, metric: str) -> list[float | None]:
        """The best score so far, after each trial."""

        def gain(score: float | None) -> float:
            return -math.inf if score is None else as_gain(f"val_{metric}", score)

        return list(itertools.accumulate(self.scores, lambda *pair: max(pair, key=gain)))


class Job(Struct, kw_only=True):
    """One config and its seeds: all that `resume` needs."""

    format: int
    model: str  # The option chosen for each group, which may be a user's own file.
    dataset: str
    overrides: list[str]
    config_dirs: list[str]
    seeds: list[int]
    metric: str
    tested_with_val_labels: bool
    cell: Cell | None = None
    tuning: Tuning | None = None
    invalid: str | None = None  # Why there is no config.
    data: DataInfo | None = None  # This and `threads` are set once the data has loaded.
    threads: int = 0
    ignores_edge_weights: bool = False  # The graph has weights, and the model does not read them.
    module_inputs: list[str] = []  # What a user's module takes beyond `x` and `edge_index`.
    edge_features: str = ""  # The fingerprint of those that it is given.
    code: str = ""  # The fingerprint of a user's model files, set when the job starts.
    versions: dict[str, str] = {}
    config: dict[str, Any] = {}


class Result(Job, kw_only=True):
    summary: dict[str, Stat]
    per_class: list[ClassScore]
    runs: list[Run]
    failures: list[Failure]
    folder: str = ""  # Where it was read from.

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={stat.mean:.4f}" for name, stat in self.summary.items())
        return f"Result({self.model} on {self.dataset}, n={len(self.runs)}, {scores})"

    @property
    def complete(self) -> bool:
        return not self.failures and len(self.runs) == len(self.seeds)


class Sweep(Struct, kw_only=True):
    format: int
    jobs: dict[str, Job]  # By subfolder. Empty for a search, which draws them as it goes.
    search: list[str] | None = None  # The overrides that replay a search.
    config_dirs: list[str] = []
    working_dir: str = ""


class TuneCell(Struct, kw_only=True):
    """One model on one dataset, for `gnnrun tune`."""

    words: list[str]  # Its overrides, without those of the space.
    space: dict[str, str]
    trial_words: list[str]  # They give a trial its seeds and splits.
    overlaps: bool
    base: Job  # The job without the space's ranges, with its data and metric.


class TunePlan(Struct, kw_only=True):
    format: int
    trials: int
    prunes: bool
    cells: list[TuneCell]
    config_dirs: list[str]
    working_dir: str


class Candidate(Struct, kw_only=True):
    """One model that `auto` trained."""

    folder: str
    words: list[str]  # Its overrides, beyond those of the command.
    seed: int
    score: float  # On validation.
    seconds: float
    finished_at: float  # In seconds of the budget.
    uses_graph: bool
    weight: float = 0  # In the final model.


class AutoPlan(Struct, kw_only=True):
    """What `gnnrun auto` was asked, and how far it has come."""

    format: int
    base: Job  # It holds the data, the split and the metric that all candidates share.
    budget: float
    spent: float = 0
    candidates: list[Candidate] = []
    tried: list[str] = []  # Also those that failed or were left out.
    importances: dict[str, float] = {}  # By column, the validation score lost by shuffling it.
    notes: list[str] = []

    @property
    def ranked(self) -> list[Candidate]:
        """The candidates, with the best on validation first."""
        score = f"val_{self.base.metric}"
        return sorted(self.candidates, key=lambda each: -as_gain(score, each.score))
