"""Phrases that every view of a result shares."""

import json
import math
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gnnrun.config.keys import key_of
from gnnrun.config.metrics import METRICS
from gnnrun.named_classes import untrusted_part
from gnnrun.results import sources
from gnnrun.results.identity import typed_settings
from gnnrun.results.records import Result, Run, Stat
from gnnrun.results.statistics import what_varies

# What the guess that is the same for every node is called.
BASELINES = {
    "classification": "majority-class",
    "multilabel": "commonest-labels",
    "regression": "training-mean",
}
VAL_LABELS_NOTE = "The validation labels were shown to the model at test."


def dataset_name(result: Result) -> str:
    return result.dataset + (" (generated)" if result.data and result.data.generated else "")


def split_sizes(train: int, val: int, test: int) -> str:
    return f"{train:,} training, {val:,} validation, {test:,} test"


def score_text(metric: str, value: float, like: float | None = None) -> str:
    """A share in percent, or an error to four digits: those of `like`, if that is given."""
    if METRICS[metric].is_share:
        return f"{100 * value:.1f}"
    if not METRICS[metric].is_error:
        return f"{value:z.3f}"
    size = abs(value if like is None else like)
    decimals = max(0, 3 - math.floor(math.log10(size))) if size else 0
    return f"{value:,.{decimals}f}"


def mean_and_spread(summary: Mapping[str, Stat], score: str) -> str:
    """`score` is a key of the summary, such as test_acc."""
    if (stat := summary.get(score)) is None:
        return "–"
    metric = score.partition("_")[2]
    mean = score_text(metric, stat.mean)
    return f"{mean} ± {score_text(metric, stat.std, stat.mean)}" if stat.n > 1 else mean


def with_unit(title: str, metrics: Iterable[str]) -> str:
    return f"{title}, %" if all(METRICS[metric].is_share for metric in metrics) else title


def spread_meaning(runs: Sequence[Run]) -> str:
    if len(runs) == 1:
        return f"n = 1 (seed {runs[0].seed}). Add runs=10 for a mean and its spread."
    return f"Mean ± sample standard deviation over {what_varies(runs)}, n = {len(runs)}."


def command(result: Result) -> str:
    """The command that gives this result again, in the folder that holds the user's modules."""
    return _command_in(Path(result.folder), result)


def portable_command(result: Result, home: Path) -> str:
    """As `command`, for the reader of a report in `home`, who has only that folder and the data."""
    folder = seen_from(home, result)
    needs_own_files = result.config_dirs or Path(result.folder, sources.OWN_CODE).exists()
    if not needs_own_files or not result.runs:
        return _command_in(folder, result)
    trust = ["--trust-code"] if untrusted_part(result.config) else []
    return shlex.join(["gnnrun", "rerun", folder.as_posix(), *trust])


def seen_from(home: Path, result: Result) -> Path:
    return Path(os.path.relpath(Path(result.folder).resolve(), home.resolve()))


def _command_in(folder: Path, result: Result) -> str:
    program = ["gnnrun", "auto"] if result.model == "auto" else ["gnnrun"]
    words = [each for each in result.overrides if key_of(each) != "cache_dir"]
    return shlex.join([*program, *config_options(result, folder), *words, *_former_default(result)])


def config_options(result: Result, folder: Path) -> list[str]:
    """They name the job's copy of the user's configs, under its `folder`, if it has one."""
    if Path(result.folder, sources.OWN_CONFIGS).exists():
        return ["--config-dir", (folder / sources.OWN_CONFIGS).as_posix()]
    return [word for own in result.config_dirs for word in ("--config-dir", own)]


def _former_default(result: Result) -> list[str]:
    """Runs of format 1 gave raw Planetoid features to the models whose preset did not say
    otherwise. To give such a result again, a command must ask for them."""
    dataset = result.config.get("dataset", {})
    typed = typed_settings(result)
    is_raw = dataset.get("reader") == "planetoid" and dataset["normalize"] == "none"
    was_asked_for = "experiment" in typed or "dataset.normalize" in typed
    return ["dataset.normalize=none"] if is_raw and not was_asked_for else []


def setting_text(value: object) -> str:
    """A resolved value, as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def short_number(text: str) -> str:
    """Round a value that a search drew, such as 0.012345678901. Leave other text as it is."""
    return f"{float(text):.3g}" if re.fullmatch(r"\d\.\d{7,}(e-\d+)?", text) else text


def slug(text: str) -> str:
    """Text that is safe in a file's name or a LaTeX label."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40]


def defuse(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return f"'{text}" if _is_formula(text) else text


def _is_formula(text: str) -> bool:
    stripped = text.lstrip()
    sign, rest = stripped[:1], stripped[1:]
    if sign == "=":
        return bool(rest)
    if sign not in ("+", "-", "@"):
        return False
    if re.fullmatch(r"[-+][\d.]+[eE][-+]\d+", text):  # A number such as -1e-5.
        return False
    # A sign before a single name or number, as in @ada or +1555, has nothing to run.
    operators = r"[(|!+*/^&=<>]" if sign == "@" else r"[(|!+*/^&=<>-]"
    return bool(re.search(operators, rest) and re.search(r"\w", rest))
