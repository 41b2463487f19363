"""The settings of each `split`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from gnnrun.config.ranges import Count, Share, Whole
from gnnrun.errors import GnnrunError


@dataclass(frozen=True, kw_only=True)
class Split:
    name: str
    of_seed: Whole | None = None  # Every run then takes the split that this seed would have.


@dataclass(frozen=True, kw_only=True)
class AutoSplit(Split):
    seed: Whole = 0
    fixed: bool = False
    redraw_test: bool = False


@dataclass(frozen=True, kw_only=True)
class StoredSplit(Split):
    index: Whole | None


@dataclass(frozen=True, kw_only=True)
class RandomSplit(Split):
    seed: Whole
    fixed: bool
    cycle: Count | None

    def __post_init__(self) -> None:
        if self.fixed and self.cycle:
            raise GnnrunError("split.fixed=true keeps one split. Add split.cycle=null, or drop it.")


@dataclass(frozen=True, kw_only=True)
class RatioSplit(RandomSplit):
    train: Share
    val: Share
    stratified: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_shares(self.train, self.val)


@dataclass(frozen=True, kw_only=True)
class TimeSplit(Split):
    column: str
    train: Share = 0.6
    val: Share = 0.2
    undated: Literal["train", "unused"] | None = None

    def __post_init__(self) -> None:
        _check_shares(self.train, self.val)


@dataclass(frozen=True, kw_only=True)
class PerClassSplit(RandomSplit):
    train: Count
    val: Whole
    test: Count | Literal["rest"]
    val_per_class: bool


@dataclass(frozen=True, kw_only=True)
class TorchSplit(Split):
    PAPERS_SEED: ClassVar[int] = 123
    seed: Whole


def _check_shares(train: float, val: float) -> None:
    if train == 0 or train + val >= 1 - 1e-9:
        raise GnnrunError(
            f"split.train={train} and split.val={val} leave no training or no test nodes. Keep "
            "split.train above 0 and their sum below 1."
        )
