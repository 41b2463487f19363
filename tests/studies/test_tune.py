"""`gnnrun tune`, from its first trial to its table."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from helpers import load, numbers, result_in

from gnnrun.compose.spaces import Interval
from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError
from gnnrun.results import folders
from gnnrun.results.records import Result, Stat
from gnnrun.results.reopening import config_of
from gnnrun.studies.tuning.drawing import draw, rounded
from gnnrun.studies.tuning.pruning import Trial

DEMO = ("dataset.nodes=120", "dataset.features=40")
SMALL = ("model.hidden=8", "model.layers=2", "trainer.epochs=30", "runs=2", "workers=1")
NET = """
import torch

class Net(torch.nn.Linear):
    def __init__(self, in_channels, out_channels, gain=1.0):
        super().__init__(in_channels, out_channels)
        self.gain = gain

    def forward(self, x, edge_index):
        return self.gain * super().forward(x)
"""


@pytest.fixture
def no_page(monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))


def trials_of(folder):
    paths = sorted(Path(folder).glob("[0-9]*"), key=lambda path: int(path.name))
    return [result_in(path) for path in paths]


def save_graph(name, splits=1, wrong_test_labels=False):
    """Its splits all have the same sizes, and differ in their test nodes."""
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3
    features = np.eye(3)[labels] + rng.normal(size=(90, 3))
    roles = np.array([rng.permutation(90) // 30 for _ in range(splits)])
    if wrong_test_labels:
        labels = np.where(roles[0] == 2, (labels + 1) % 3, labels)
    masks = {f"{part}_masks": roles == n for n, part in enumerate(("train", "val", "test"))}
    edges = rng.integers(90, size=(60, 2))
    np.savez(name, edges=edges, node_labels=labels, node_features=features, **masks)


def test_equal_searches_end_in_one_table_of_winners(cli, monkeypatch):
    monkeypatch.setattr("gnnrun.report.figures.draw", lambda *_: [])  # Those of every sweep.
    save_graph("one.npz")
    save_graph("three.npz", splits=3)
    data = ("dataset=npz", "dataset.path=one.npz,three.npz")
    output = cli("tune", "model=gcn,label_prop", *data, *SMALL[2:], "trials=3", "hydra.sweep.dir=s")

    table = pandas.read_csv("s/table.csv")
    assert sorted(zip(table.model, table.dataset, table.n, strict=True)) == [
        (model, dataset, 2) for model in ("gcn", "label_prop") for dataset in ("one", "three")
    ]
    assert table.p_value.notna().sum() == 2
    rows = [line for line in Path("s/table.md").read_text().splitlines() if "±" in line]
    assert [row.count("±") for row in rows[:2]] == [2, 2]
    assert "with 3 trials per dataset" in output and "The splits of three overlap" in output

    for cell in range(4):
        trials, winner = trials_of(f"s/trials/{cell}"), result_in(f"s/winner-{cell}")
        runs = [run for trial in trials for run in trial["runs"]]
        assert len(trials) == 3 and all(run["test_loss"] is run["test_acc"] is None for run in runs)
        assert winner["seeds"] == [0, 1] and not {run["seed"] for run in runs} & {0, 1}
        splits = [run["split"] for run in winner["runs"]]
        whole = [each for each in trials if {run["split"] for run in each["runs"]} == set(splits)]
        best = max(whole, key=lambda trial: trial["summary"]["val_acc"]["mean"])
        for group in ("model", "optimizer", "stopping", "trainer"):
            assert winner["config"][group] == best["config"][group]

    chosen = result_in("s/winner-0")["config"]["optimizer"]["lr"]
    appendix = Path("s/settings.md").read_text()
    assert f"| optimizer.lr | 1e-3 to 3e-2, log scale | {chosen} |" in appendix
    assert len(list(Path("s/figures").glob("*-trials.pdf"))) == 2
    assert folders.find_jobs([Path("s")]) == [Path(f"s/winner-{cell}") for cell in range(4)]
    assert list(folders.read_sweep(Path("s")).jobs) == [f"winner-{cell}" for cell in range(4)]
    with pytest.raises(GnnrunError, match="never tested"):
        cli("resume", "s/trials/0/0")


def test_growing_resuming_workers_and_launchers_change_nothing(cli, no_page):
    words = ("tune", *DEMO, *SMALL[:-1], "split=ratio")
    cli(*words, "trials=10", "workers=2", "trainer.threads=1", "hydra.sweep.dir=whole")
    expected = numbers("whole")
    trials = trials_of("whole/trials/0")
    stopped = [trial for trial in trials if trial["runs"][0]["epochs"] < 30]
    assert stopped and all(len(trial["runs"]) == 1 for trial in stopped)
    assert result_in("whole/winner-0")["tuning"]["pruned"] >= len(stopped)

    cli(*words, "trials=1", "workers=1", "hydra.sweep.dir=s")
    first = Path("s/trials/0/0/seed-25200/run.json").read_bytes()
    cli(*words, "trials=6", "cluster=joblib", "hydra.launcher.n_jobs=1", "hydra.sweep.dir=s")
    cli(*words, "trials=6", "workers=1", "hydra.sweep.dir=s")
    shutil.rmtree("s/trials/0/5")
    Path("s/trials/0/4/result.json").unlink()
    shutil.rmtree("s/trials/0/4/seed-25200")
    cli("resume", "s", "trials=10")
    assert {k: v for k, v in numbers("s").items() if "former" not in k} == expected
    assert result_in("s/winner-0")["tuning"] == result_in("whole/winner-0")["tuning"]
    assert Path("s/trials/0/0/seed-25200/run.json").read_bytes() == first
    assert Path("s/trials/0/former-winner/result.json").exists()

    for more, message in [
        ("trials=9", "can only grow"),
        ("trials=10 optimizer.lr=interval(0.01,0.1)", "differs in optimizer.lr"),
        ("trials=10 model=mlp", "also has a search"),
    ]:
        with pytest.raises(GnnrunError, match=message):
            cli(*words, *more.split(), "hydra.sweep.dir=s")


def test_test_labels_change_no_trial(cli, no_page):
    for name in ("right", "wrong"):
        save_graph("g.npz", wrong_test_labels=name == "wrong")
        data = ("dataset=npz", "dataset.path=g.npz")
        cli("tune", *data, *SMALL[:3], "runs=1", "trials=2", f"hydra.sweep.dir={name}")
    assert numbers("right/trials") == numbers("wrong/trials")
    right, wrong = result_in("right/winner-0"), result_in("wrong/winner-0")
    assert right["config"] == wrong["config"] and right["summary"] != wrong["summary"]


@pytest.mark.parametrize("split", ["split=auto runs=2", "split=ratio runs=1"])
def test_no_test_node_is_a_validation_node_of_a_trial(split, cli, no_page):
    words = (*DEMO, "model=label_prop", *split.split(), "workers=1")
    assert "overlap" not in cli("tune", *words, "trials=1", "hydra.sweep.dir=s")

    def nodes(folder, part):
        job = folders.read_job(Path(folder))
        splits = (draw_split(load(*DEMO), config_of(job, {}).split, seed) for seed in job.seeds)
        return {node for each in splits for node in getattr(each, part)}

    tested = nodes("s/winner-0", "test")
    assert tested and tested.isdisjoint(nodes("s/trials/0/0", "val"))


def test_a_users_model_declares_its_space_and_may_not_change_between_trials(cli, no_page):
    Path("tuned_net.py").write_text(NET)
    Path("own/model").mkdir(parents=True)
    Path("own/model/ours.yaml").write_text(
        "defaults: [pyg, _self_]\n_target_: tuned_net.Net\nspace:\n  model.gain: interval(2, 3)"
    )
    words = ("tune", "-cd", "own", *DEMO, "trainer.epochs=2", "runs=1", "workers=1", "trials=2")
    cli(*words, "model=ours", "hydra.sweep.dir=s")
    assert 2 <= result_in("s/winner-0")["config"]["model"]["arguments"]["gain"] <= 3
    before = numbers("s/winner-0")
    cli(*words, "model=mlp,ours", "hydra.sweep.dir=s")
    assert list(pandas.read_csv("s/table.csv").model) == ["ours", "mlp"]
    assert numbers("s/winner-0") == before
    with pytest.raises(GnnrunError, match="--trust-code"):
        cli("resume", "s")
    Path("tuned_net.py").write_text(NET.replace("gain *", "gain +"))
    with pytest.raises(GnnrunError, match="has changed"):
        cli("resume", "s", "trials=3", "--trust-code")
    assert json.loads(Path("s/tune.json").read_text())["trials"] == 2


@pytest.mark.parametrize(
    ("name", "message"), [("model/ours", "model.gain"), ("split/mine", "the seeds or splits")]
)
def test_a_line_added_to_a_config_file_stops_a_search_from_growing(name, message, cli, no_page):
    Path("gained_net.py").write_text(NET)
    files = {
        "model/ours": ("defaults: [pyg, _self_]\n_target_: gained_net.Net\n", "gain: 0.5"),
        "split/mine": ("defaults: [auto, _self_]\n", "seed: 5"),
    }
    for each, (text, _) in files.items():
        Path("own", each).parent.mkdir(parents=True)
        Path(f"own/{each}.yaml").write_text(text)
    words = ("tune", "-cd", "own", "model=ours", "split=mine", *DEMO, "trainer.epochs=2", "runs=1")
    cli(*words, "trials=1", "workers=1", "hydra.sweep.dir=s")
    Path(f"own/{name}.yaml").write_text("".join(files[name]))
    for command in [(*words, "hydra.sweep.dir=s"), ("resume", "s", "--trust-code")]:
        with pytest.raises(GnnrunError, match=f"differs in {message}"):
            cli(*command, "trials=2")


def test_a_moved_tuning_grows_from_its_stored_configs_and_code(cli, no_page):
    Path("moved_net.py").write_text(NET)
    Path("own/model").mkdir(parents=True)
    Path("own/model/ours.yaml").write_text("defaults: [pyg, _self_]\n_target_: moved_net.Net")
    words = ("tune", "-cd", "own", "model=ours", *DEMO, "trainer.epochs=2", "runs=1", "workers=1")
    cli(*words, "trials=1", "hydra.sweep.dir=s")
    Path("s").rename("moved")
    shutil.rmtree("own")
    Path("moved_net.py").unlink()
    del sys.modules["moved_net"]
    cli("resume", "moved", "trials=2", "--trust-code")
    assert len(result_in("moved/winner-0")["tuning"]["scores"]) == 2


def test_a_cell_whose_trials_all_fail_is_marked(cli, no_page):
    words = (*DEMO, *SMALL, "optimizer.lr=0.01,1e30", "trials=1", "model.norm=none")
    output = cli("tune", *words, "hydra.sweep.dir=s", status=1)
    assert "No trial succeeded. Training diverged" in output
    assert "Test accuracy" in output  # Variants that were each tuned are no ranking.
    assert list(pandas.read_csv("s/table.csv").status) == ["ok", "failed"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trials=0", "trials must be a whole number"),
        ("prune=no", "prune must be true or false"),
        ("model=gcn,gta", "Did you mean gat?"),
        ("model=choice(gcn,gat)", "tunes one model"),
        ("seed=0,1", "the same experiment"),
        ("search=optuna", "a search already"),
        ("split=ratio split.val=0", "validation nodes"),
        ("model=label_prop model.alpha=0.5 model.normalize=row", "nothing to search"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(words, message, cli):
    with pytest.raises(GnnrunError) as caught:
        cli("tune", *DEMO, *words.split())
    assert message in str(caught.value) and not Path("outputs").exists()


@pytest.mark.parametrize(("metric", "sign"), [("acc", -1), ("mae", 1)])
def test_later_trials_close_in_on_the_best_settings(metric, sign):
    dimensions = {"x": Interval(0.0, 1.0)}
    trials, distances = [], []
    while len(trials) < 36:
        for settings in draw(dimensions, trials, 4, seed=0):
            value = rounded(settings, dimensions)["x"]
            distances.append(abs(float(value) - 0.8))
            summary = {f"val_{metric}": Stat(sign * distances[-1], 0, 1)}
            job = {"format": 2, "model": "", "dataset": "", "config_dirs": [], "seeds": []}
            job |= {"overrides": [f"x={value}"], "metric": metric, "tested_with_val_labels": False}
            trials.append(Trial(Result(**job, summary=summary, per_class=[], runs=[], failures=[])))
    assert np.median(distances[-12:]) < np.median(distances[:12]) / 2
