"""Fixed-seed loss curves, which a change that is not meant to alter any number must keep.

To store them anew, run this file with GNNRUN_STORE_CURVES=1 and -n0.
"""

import json
import os

import numpy as np
import pandas
import pytest
from conftest import ROOT

STORED = ROOT / "tests" / "stored" / "curves.json"
DEEP = "model.layers=4 model.head=true model.residual=linear"
MODELS = ("gcn", "sage", "gat", "unimp", "sgc", "cheb", "appnp", "gcnii")
SAMPLED = "sampler=neighbor sampler.fanouts=4 sampler.batch_size=64"
CASES = [
    *(f"model={model}" for model in (*MODELS, "mlp")),
    *(f"model={model} {SAMPLED}" for model in MODELS),
    f"model=sage {SAMPLED} sampler.inductive=true",
    "model=sage model.aggregation=max",
    "model=gcn trainer.class_weights=true dataset.dense=true",
    f"model=gcn {DEEP} model.norm=batch",
    f"model=gcn {DEEP} model.norm=layer model.hidden=256 dataset.dense=true",
    f"model=gat {DEEP} model.norm=batch",
    f"model=sage {DEEP} model.norm=batch model.hidden=256",
    "model=pyg model._target_=torch_geometric.nn.GraphSAGE model.dropout=0",
]
# Processors round differently, and training makes that grow. A change in the mathematics or in a
# random draw moves a loss by a hundred times as much.
TOLERANCE = 1e-3


@pytest.mark.parametrize("case", CASES)
def test_the_losses_are_the_stored_ones(case, cli):
    small = ("dataset.nodes=300", "dataset.features=120", "trainer.epochs=6", "optimizer.lr=0.003")
    cli(*small, *case.split(), "hydra.run.dir=run")
    history = pandas.read_csv("run/seed-0/history.csv")
    losses = history[["train_loss", "val_loss"]].to_numpy().T
    stored = json.loads(STORED.read_text())
    if os.environ.get("GNNRUN_STORE_CURVES"):
        stored[case] = losses.round(5).tolist()
        lines = [f" {json.dumps(name)}: {json.dumps(curves)}" for name, curves in stored.items()]
        STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    np.testing.assert_allclose(losses, stored[case], atol=TOLERANCE)
