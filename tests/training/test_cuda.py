"""These need a CUDA GPU, and skip without one."""

import copy
import errno
import shutil

import numpy as np
import pandas
import pytest
import torch
from helpers import TINY, configure, load, numbers, result_in, save_graph
from test_devices import RUNS, SMALL, assert_predicts_as_the_cpu_does, with_needed
from test_models import FAMILIES, OTHERS, Case

from gnnrun.data.splits import draw_split
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import checkpoints
from gnnrun.training.distributed import Team
from gnnrun.training.predictor import Predictor
from gnnrun.training.replay import Replay

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU = torch.device("cuda:0")


@pytest.mark.parametrize("cusparse_from", [1, 10**9])
@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("overrides", FAMILIES + OTHERS)
def test_outputs_and_gradients_equal_the_cpus(overrides, is_sparse, cusparse_from, monkeypatch):
    monkeypatch.setattr("gnnrun.ops.sparse.CUSPARSE_FROM", cusparse_from)
    case = Case(*overrides.split(), is_sparse=is_sparse)
    model = copy.deepcopy(case.model).to(GPU)
    graph = DeviceGraph(case.graph.matrix, case.graph.features, GPU, True)
    labels = None if case.labels is None else case.labels.to(GPU)
    outputs = case.whole(), model(graph.exact_batch(graph.all_nodes, model.hops), labels)
    results = [
        [out, *torch.autograd.grad(out.square().sum(), list(m.parameters()))]
        for out, m in zip(outputs, (case.model, model), strict=True)
    ]
    torch.testing.assert_close(*results, check_device=False, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize("model", ["gcn", "sage", "gat", "unimp"])
def test_a_full_batch_step_never_waits_for_the_host(model):
    config, graph = configure(*TINY, f"model={model}"), load(*TINY)
    trainer = Predictor(config, graph, draw_split(graph, config.split, 0), GPU).learner.trainer(
        Team()
    )
    for epoch in (1, 2):  # The first fills the caches, and the second is recorded.
        trainer._train(0, epoch, lambda _: None)
    finished = []

    def after_step(progress):
        torch.cuda.set_sync_debug_mode("default")
        finished.append(progress.epoch)

    torch.cuda.set_sync_debug_mode("error")
    try:
        with pytest.raises(RuntimeError, match="synchronizing"):  # So a wait would be noticed.
            torch.ones(1, device=GPU).item()
        trainer._train(0, 3, after_step)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert finished == [3]


@pytest.mark.parametrize(
    "overrides",
    [
        "model=gat",
        "model=unimp sampler=neighbor",
        "model=gcn trainer.precision=bf16",
        "model=sage model.aggregation=max",
        "model=sage model.aggregation=max trainer.precision=bf16",
    ],
)
def test_deterministic_mode_repeats(overrides, command):
    for name in "ab":
        command(
            *TINY,
            *overrides.split(),
            "device=cuda",
            "trainer.deterministic=true",
            f"hydra.run.dir={name}",
        )
    assert numbers("a") == numbers("b")


@pytest.mark.parametrize(
    "overrides",
    [
        *FAMILIES,
        "model=gcn model.layers=3 model.norm=batch model.residual=linear trainer.eval_every=3",
        "model=gcn scheduler=plateau scheduler.patience=0 optimizer.lr=0.5",
        "model=gcn stopping=kipf2017 trainer.class_weights=true",
        "model=gat trainer.precision=bf16 metric=auc",
        "model=sgc dataset.dense=true",
        "model=sage model.aggregation=max",
        "model=sage sampler=neighbor",
    ],
)
def test_replayed_epochs_give_the_numbers_of_plain_ones(overrides, cli, monkeypatch):
    words = [*TINY, *overrides.split(), "trainer.epochs=20", "trainer.deterministic=true"]
    replays = []
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda own: replays.append(replay(own)))
    cli(*words, "device=cuda", "hydra.run.dir=replayed")
    assert replays or "unimp" in overrides

    monkeypatch.setattr(Replay, "_has_room", lambda _: False)
    cli(*words, "device=cuda", "hydra.run.dir=plain")
    assert numbers("replayed") == numbers("plain")


@pytest.mark.parametrize("overrides", RUNS)
def test_every_model_and_sampler_trains_and_predicts(overrides, cli):
    cli(*SMALL, *with_needed(overrides), "trainer.epochs=4", "hydra.run.dir=run")
    assert result_in("run")["runs"][0]["device"] == torch.cuda.get_device_name()
    assert_predicts_as_the_cpu_does(cli, "run")


@pytest.mark.parametrize("task", ["classification", "regression", "multilabel"])
def test_every_task_scores_as_on_the_cpu(task, cli):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    labels = {
        "classification": (x > 0).astype(int),
        "regression": x,
        "multilabel": np.stack([x > 0, x > 1], axis=1).astype(int),
    }
    features = (x + rng.normal(size=300))[:, None]
    save_graph(300, node_labels=labels[task], node_features=features)
    words = ("dataset=npz", "dataset.path=g.npz", f"dataset.task={task}", "trainer.epochs=20")
    for device in ("cpu", "cuda"):
        cli(
            *words,
            "model.dropout=0",
            "model.input_dropout=0",
            f"device={device}",
            f"hydra.run.dir={device}",
        )
    ours, cpus = (result_in(device)["runs"][0]["val_loss"] for device in ("cuda", "cpu"))
    assert ours == pytest.approx(cpus, rel=1e-3)


def test_auto(cli):
    cli("auto", *SMALL, "budget=5", "hydra.run.dir=auto")
    assert_predicts_as_the_cpu_does(cli, "auto")


def test_a_resumed_run_equals_a_whole_one(cli, monkeypatch):
    words = (
        *TINY,
        "trainer.epochs=12",
        "trainer.deterministic=true",
        "trainer.checkpoint_seconds=0",
    )
    cli(*words, "hydra.run.dir=whole")
    real_save = checkpoints.save

    def fail_midway(path, state):
        if len(state["history"]) == 6:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_save(path, state)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save", fail_midway)
        cli(*words, "hydra.run.dir=cut", status=1)
    cli("resume", "cut")
    assert numbers("cut") == numbers("whole")


@pytest.mark.parametrize(
    "overrides",
    [
        "model=gcn model.input_dropout=0.5 model.residual=linear",
        "model=sage dataset.dense=true trainer.precision=bf16",
        "model=sage sampler=neighbor",
    ],
)
def test_cusparse_trains_as_the_bag_does(overrides, cli, monkeypatch):
    losses = []
    for entries in (1, 10**9):
        monkeypatch.setattr("gnnrun.ops.sparse.CUSPARSE_FROM", entries)
        cli(*TINY, *overrides.split(), "device=cuda", f"hydra.run.dir={entries}")
        losses.append(result_in(str(entries))["runs"][0]["val_loss"])
    assert losses[0] == pytest.approx(losses[1], rel=1e-2 if "bf16" in overrides else 1e-4)


def test_streamed_features_give_the_resident_result(cli):
    words = (
        *TINY,
        "model=sage",
        "dataset.dense=true",
        "sampler=neighbor",
        "sampler.eval_edges=100",
        "device=cuda",
    )
    for mmap in ("true", "false"):
        cli(*words, f"dataset.mmap={mmap}", f"hydra.run.dir={mmap}")
    assert result_in("true")["runs"][0]["val_loss"] == pytest.approx(
        result_in("false")["runs"][0]["val_loss"], rel=1e-3
    )


def test_a_checkpoint_moves_between_devices(cli):
    cli(*TINY, "device=cuda", "postprocess=correct_smooth", "hydra.run.dir=run")
    for device in ("cpu", "cuda"):
        cli("predict", "run", f"device={device}", f"out={device}.csv")
    np.testing.assert_allclose(
        pandas.read_csv("cpu.csv").confidence, pandas.read_csv("cuda.csv").confidence, atol=1e-4
    )
    shutil.rmtree("run/seed-0")
    cli("resume", "run", "device=cpu")
    assert result_in("run")["runs"][0]["device"] == "cpu"


def test_running_out_of_memory_names_the_setting(cli):
    torch.cuda.set_per_process_memory_fraction(2e8 / torch.cuda.mem_get_info()[1])
    try:
        assert "sampler=neighbor" in cli(
            "dataset.nodes=100000", "model.hidden=2048", "device=cuda:0", status=1
        )
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
