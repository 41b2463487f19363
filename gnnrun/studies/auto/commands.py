"""Starting and resuming `auto`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.config.keys import key_of, value_of
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import Destination, resumed_folder
from gnnrun.named_classes import untrusted
from gnnrun.results import folders
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.results.own_files import config_folders
from gnnrun.results.records import FORMAT, AutoPlan, Job, Result
from gnnrun.results.reopening import reopen
from gnnrun.studies.auto.portfolio import Portfolio
from gnnrun.studies.auto.study import Auto, QuietAboutTime
from gnnrun.studies.single import Writer, prepared_folder

DEFAULT_BUDGET = "120"
SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}
OWN_KEYS = ("dataset", "split", "seed", "metric", "calibrate", "hydra", *PLACEMENT_KEYS)


def parse_budget(text: object) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) ?([smh]?)", str(text))
    if not match or not float(match[1]):
        raise GnnrunError(f"budget must be seconds above 0, or such as 10m or 2h, not {text}.")
    return float(match[1]) * SECONDS[match[2]]


def base_words(words: Sequence[str]) -> list[str]:
    """The command's overrides, with those that pin one split and calibrate every candidate."""
    for key in map(key_of, words):
        if key.partition(".")[0] not in OWN_KEYS:
            raise GnnrunError(
                f"gnnrun auto chooses the model and its training, so it takes no {key}. It takes "
                "budget, dataset, split, metric, seed, device and workers."
            )
    pins = {"split.of_seed": value_of("seed", words) or 0, "calibrate": "true"}
    return [*words, *(f"{k}={value}" for k, value in pins.items() if value_of(k, words) is None)]


def start_auto(
    job: Job,
    destination: Destination,
    composer: Composer,
    budget: float,
    quiet: bool = False,
    writers: Mapping[str, Writer] | None = None,
) -> Result:
    """`job` is planned from `base_words`."""
    plan = AutoPlan(format=FORMAT, base=job, budget=budget)
    portfolio = Portfolio.read(composer)

    def record(folder: Path) -> None:
        folders.write_record(folder / folders.AUTO, plan)

    with (
        Runner(QuietAboutTime(quiet)) as runner,
        prepared_folder(job, destination, runner, writers or {}, record) as folder,
    ):
        return Auto(folder, plan, portfolio, composer, runner).run()


def resume_auto(
    folder: Path, budget: float | None, changes: Mapping[str, Any], trusted: bool
) -> Result:
    """`budget` is time beyond what has been spent. Without it, what was left is used."""
    with (
        Runner(QuietAboutTime(), changes) as runner,
        resumed_folder(folder, runner.display),
    ):
        plan = folders.read_auto(folder)
        if budget is None and (folder / folders.RESULT).exists():
            return folders.read_result(folder)
        reopen(plan.base, folder, trusted)
        # Hydra builds whatever class a config folder names.
        if plan.base.config_dirs and not trusted:
            raise untrusted(plan.base.config_dirs[0])
        if budget is not None:
            plan.budget = plan.spent + budget
        composer = Composer(Catalog(config_folders(folder, plan.base.config_dirs)))
        return Auto(folder, plan, Portfolio.read(composer), composer, runner).run()
