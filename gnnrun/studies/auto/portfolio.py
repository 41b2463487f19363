"""Which candidates to try next. A candidate is its overrides, by key."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.errors import GnnrunError
from gnnrun.results.records import Candidate

Recipe = dict[str, str]
Values = Annotated[list[Any], msgspec.Meta(min_length=1)]
Options = Annotated[dict[str, Values], msgspec.Meta(min_length=1)]
LEADERS = 4


class Changes(msgspec.Struct, forbid_unknown_fields=True):
    networks: Options
    trees: Options


class Portfolio(msgspec.Struct, forbid_unknown_fields=True):
    first: list[str]
    second: list[str]
    deep: str
    changes: Changes

    @classmethod
    def read(cls, composer: Composer) -> Self:
        path = composer.catalog.find("auto", "portfolio")
        try:
            portfolio = msgspec.yaml.decode(path.read_bytes(), type=cls)
            # Checking takes seconds, so the tests do it for the portfolio that we ship.
            if any(path.is_relative_to(folder) for folder in composer.catalog.own_folders):
                for recipe in portfolio._samples():
                    plan_job(composer.compose(words_of(recipe)), [])
        except (msgspec.DecodeError, GnnrunError) as error:
            raise GnnrunError(f"Correct the portfolio in {path}. {error}") from error
        return portfolio

    def _samples(self) -> Iterator[Recipe]:
        """Every listed recipe, and every change on a plain model."""
        yield from self.recipes([*self.first, *self.second])
        for model, changes in (("gcn", self.changes.networks), ("trees", self.changes.trees)):
            for key, values in changes.items():
                yield from ({"model": model, key: str(value)} for value in values)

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
    return {"model": "gcn"} | recipe  # The model comes first, and gcn is the default one.


def words_of(recipe: Recipe) -> list[str]:
    return [f"{key}={value}" for key, value in recipe.items()]
