"""The shipped recipes and presets train."""

import numpy as np
import pytest
from helpers import configure, result_in

from gnnrun.compose.catalog import Catalog


@pytest.mark.parametrize("recipe", Catalog().options("experiment"))
def test_every_recipe_trains(recipe, real, cli):
    config, words = configure(f"experiment={recipe}"), [f"experiment={recipe}", "hydra.run.dir=run"]
    real("Planetoid")
    if config.dataset.name == "ogbn-arxiv":  # A small graph of its shape.
        words += [
            "dataset=demo",
            "dataset.nodes=1500",
            "dataset.features=128",
            "dataset.classes=40",
            "dataset.dense=true",
        ]
    elif config.dataset.name == "linqs":
        words.append(f"dataset.path={real('own') / 'linqs_cora'}")
    cli(*words, *["trainer.epochs=3"] * config.model.trains)
    (run,) = result_in("run")["runs"]
    assert run["epochs"] == 3 * config.model.trains and np.isfinite(run["test_loss"])
    published = {
        "mlp": 110_120,
        "gcn": 110_120,
        "sage": 218_664,
        "unimp": 473_489,
        "label_prop": 0,
        "linear_cs": 5160,
    }
    if recipe.startswith("ogb-arxiv/"):
        assert run["parameters"] == published[recipe.partition("/")[2]]


def test_gcn_on_cora_reaches_its_accuracy(real, command):
    real("Planetoid")
    command("model=gcn", "dataset=cora", "runs=10", "hydra.run.dir=run")
    assert result_in("run")["summary"]["test_acc"]["mean"] > 0.81
