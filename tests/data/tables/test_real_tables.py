"""Real graphs, as users bring them."""

import numpy as np
import pandas
import pytest
from helpers import load, result_in


@pytest.mark.parametrize(
    "overrides",
    [
        "dataset=csv dataset.nodes={}/air_routes/air-routes-latest-nodes.csv dataset.edges={}/air_routes/air-routes-latest-edges.csv dataset.label=country:string dataset.unlabelled=[]",  # noqa: E501
        "dataset=csv dataset.nodes={}/airports/labels-usa-airports.txt dataset.edges={}/airports/usa-airports.edgelist dataset.label=label",  # noqa: E501
        "dataset=csv dataset.nodes={}/lastfm_asia/lastfm_asia_target.csv dataset.edges={}/lastfm_asia/lastfm_asia_edges.csv dataset.label=target",  # noqa: E501
        "dataset=linqs dataset.path={}/linqs_cora",
        "dataset=npz dataset.path={}/npz/chameleon_filtered.npz",
        "dataset=npz dataset.path={}/npz/tolokers.npz stopping.monitor=val_auc",
    ],
)
def test_real_graphs_train_and_predict(overrides, real, cli):
    cli(
        *(word.format(real("own")) for word in overrides.split()),
        "trainer.epochs=60",
        "hydra.run.dir=run",
    )
    cli("predict", "run")
    result = result_in("run")
    (run,), table = (
        result["runs"],
        pandas.read_csv("run/predictions.csv", dtype=str, keep_default_na=False),
    )
    assert (
        run["test_auc"] > 0.65 if run["test_auc"] else run["test_acc"] > run["majority_acc"] + 0.1
    )
    tested = table[table.split == "test"]
    assert len(table) == result["data"]["nodes"]
    assert (tested.predicted == tested.label).mean() == pytest.approx(run["test_acc"], abs=2e-3)


def test_cora_as_shuffled_tables_scores_as_cora(real, cli):
    real("Planetoid")
    cora = load("dataset=cora")
    ids = np.array([f"paper {index * 7919 % 10007}" for index in range(cora.num_nodes)])
    nodes = pandas.DataFrame((cora.features > 0).toarray().astype(int)).add_prefix("word")
    roles = np.array(["", "train", "val", "test"])[cora.splits[0]]
    nodes = pandas.concat(
        [
            pandas.DataFrame(
                {"id": ids, "topic": np.array(cora.classes)[cora.labels], "split": roles}
            ),
            nodes,
        ],
        axis=1,
    )
    nodes.sample(frac=1, random_state=0).to_csv("n.csv", index=False)
    targets, sources = cora.adjacency.nonzero()
    pandas.DataFrame({"from": ids[sources], "to": ids[targets]}).sample(
        frac=1, random_state=0
    ).to_csv("e.csv", index=False)
    cli(
        "dataset=csv",
        "dataset.nodes=n.csv",
        "dataset.edges=e.csv",
        "dataset.label=topic",
        "runs=3",
        "workers=1",
        "hydra.run.dir=run",
    )
    cli("predict", "run", "out=p.csv")
    assert result_in("run")["summary"]["test_acc"]["mean"] == pytest.approx(0.815, abs=0.015)
    predicted = pandas.read_csv("p.csv").set_index("id").predicted[ids]
    assert (predicted.to_numpy() == nodes.topic)[roles == "test"].mean() > 0.8


def test_an_amount_with_grouped_thousands_on_the_counties(real, cli):
    files = (f"dataset.{name}={real('own')}/counties/{name}.csv" for name in ("nodes", "edges"))
    words = ("dataset.label=income", "model=sage", "postprocess=residual", "trainer.epochs=100")
    cli("dataset=csv", *files, *words, "hydra.run.dir=run")
    (run,) = result_in("run")["runs"]
    assert run["val_r2"] > 0.7 and 1000 < run["val_mae"] < 6000
