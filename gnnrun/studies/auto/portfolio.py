"""Which candidates to try next. A candidate is its overrides, by key."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np

from gnnrun.compose.catalog import Catalog
from gnnrun.errors import GnnrunError
from gnnrun.results.records import Candidate

Recipe = dict[str, str]
LEADERS = 4


class Changes(msgspec.Struct, forbid_unknown_fields=True):
    networks: dict[str, list[Any]]
    trees: dict[str, list[Any]]


class Portfolio(msgspec.Struct, forbid_unknown_fields=True):
    first: list[str]
    second: list[str]
    deep: str
    changes: Changes

    @classmethod
    def read(cls, catalog: Catalog) -> Self:
        path = catalog.find("auto", "portfolio")
        try:
            return msgspec.yaml.decode(path.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise GnnrunError(f"{path} is not a valid portfolio: {error}. Correct it.") from error

    def recipes(self, lines: Sequence[str]) -> list[Recipe]:
        return [recipe_of(line.replace("DEEP", self.deep).split()) for line in lines]

    def near(self, ranked: Sequence[Candidate], rng: np.random.Generator) -> Recipe | None:
        """A leader as it is, for a further seed, or with one setting changed."""
        recipes = {" ".join(each.words): recipe_of(each.words) for each in ranked}
        leaders = [each for each in recipes.values() if each["model"] != "label_prop"][:LEADERS]
        if not leaders:
            return None
        odds = 0.6 ** np.arange(len(leaders))
        leader = leaders[rng.choice(len(leaders), p=odds / odds.sum())]
        if rng.random() < 0.3:
            return leader
        choices = self.changes.trees if leader["model"] == "trees" else self.changes.networks
        key = list(choices)[rng.integers(len(choices))]
        return leader | {key: str(choices[key][rng.integers(len(choices[key]))])}


def recipe_of(words: Sequence[str]) -> Recipe:
    recipe = {key: value for key, _, value in (word.partition("=") for word in words)}
    return {"model": recipe["model"]} | recipe


def words_of(recipe: Recipe) -> list[str]:
    return [f"{key}={value}" for key, value in recipe.items()]
