"""What is printed about runs that use the user's config files."""

import shlex
from pathlib import Path

import numpy as np
import pandas
from helpers import TINY


def test_rows_name_what_was_edited_between_their_runs(cli, monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    Path("own/model").mkdir(parents=True)
    for hidden, layers in [(4, 1), (8, 3)]:
        Path("own/model/ours.yaml").write_text(f"defaults: [gcn, _self_]\nlayers: {layers}")
        cli("-m", "-cd", "own", *TINY, "model=ours", f"model.hidden={hidden}", "hydra.sweep.dir=s")
    cli("report", "s", "table=ablation", "out=paper")
    assert list(pandas.read_csv("paper/table.csv").row) == [
        "ours model.hidden=4 model.layers=1",
        "ours model.hidden=8 model.layers=3",
    ]


def test_the_hint_to_use_auto_finds_the_users_dataset(cli):
    nodes = np.arange(30)
    edges = np.stack([nodes, np.roll(nodes, 1)], axis=1)
    np.savez("g.npz", edges=edges, node_labels=nodes % 2, node_features=np.eye(30))
    Path("own/dataset").mkdir(parents=True)
    Path("own/dataset/ring.yaml").write_text("defaults: [npz, _self_]\npath: g.npz")
    output = cli("-cd", "own", "dataset=ring", "trainer.epochs=1", "hydra.run.dir=run")
    cli("inspect", *shlex.split(output.partition("gnnrun auto")[2]))
