"""The code for GPUs, on the simulated device. A new feature joins by adding a line to `RUNS`."""

import errno
import warnings
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from helpers import CPU, TINY, awkward_graph, configure, load, numbers, result_in
from test_models import FAMILIES, OTHERS, Case

from gnnrun.compose.catalog import Catalog
from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError
from gnnrun.ops.sparse import Sparse
from gnnrun.sampling.blocks import DeviceGraph
from gnnrun.training import checkpoints, devices
from gnnrun.training.distributed import Team, joined_team
from gnnrun.training.predictor import Predictor

SMALL = ("dataset.nodes=200", "dataset.features=120", "workers=1")
NEEDED = {  # What a model or sampler needs in order to run, and to do so quickly.
    "model=pyg": "model._target_=torch_geometric.nn.GraphSAGE",
    "model=gcnii": "model.layers=2",
    "model=appnp": "model.steps=2",
    "sampler=neighbor": "sampler.fanouts=3 sampler.batch_size=64 sampler.eval_edges=1000",
    "sampler=cluster": "sampler.parts=4 sampler.parts_per_batch=2",
    "sampler=saint": "sampler.roots=30 sampler.coverage=2",
}
UNSAMPLED, NO_NETWORKS = ("mlp",), ("label_prop", "trees")
# Every model and every sampler, so that new ones join by themselves.
RUNS = [
    f"model={model} sampler={sampler}"
    for model in Catalog().options("model")
    for sampler in ("full", "neighbor")
    if model not in NO_NETWORKS and (sampler == "full" or model not in UNSAMPLED)
]
RUNS += [
    f"model={model} sampler={sampler}"
    for model in ("gcn", "unimp")
    for sampler in Catalog().options("sampler")
    if sampler not in ("full", "neighbor")
]
RUNS += [
    "model=gcn dataset.dense=true model.norm=batch model.residual=true stopping=kipf2017",
    "model=gat model.original=true trainer.class_weights=true stopping.monitor=val_auc",
    "model=mlp postprocess=correct_smooth postprocess.steps=3 optimizer=adamw",
    "model=sage dataset.dense=true sampler=neighbor sampler.inductive=true",
    "model=sage model.aggregation=max trainer.deterministic=true",
    "model=sage model.aggregation=max trainer.precision=bf16",
    "model=gat trainer.precision=bf16",
    "model=unimp trainer.precision=bf16",
    "model=pyg model.in_channels=-1",
]


def with_needed(overrides):
    return [
        word for given in overrides.split() for word in f"{given} {NEEDED.get(given, '')}".split()
    ]


def assert_predicts_as_the_cpu_does(cli, folder):
    for device in ("auto", "cpu"):
        cli("predict", folder, f"device={device}", f"out={device}.csv")
    ours, cpus = (pandas.read_csv(f"{device}.csv").confidence for device in ("auto", "cpu"))
    np.testing.assert_allclose(ours, cpus, atol=1e-4)


@pytest.mark.parametrize("overrides", RUNS)
def test_train_resume_and_predict(overrides, simulated, cli, monkeypatch):
    words = (*SMALL, *with_needed(overrides), "trainer.epochs=2", "trainer.checkpoint_seconds=0")
    cli(*words, "hydra.run.dir=whole")
    assert result_in("whole")["runs"][0]["device"] == simulated.device.type

    saved_epochs, real_save = [], checkpoints.save

    def fail_the_second_save(path, state):
        saved_epochs.append(len(state.get("history", ())))
        if len(saved_epochs) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_save(path, state)

    monkeypatch.setattr(checkpoints, "save", fail_the_second_save)
    cli(*words, "hydra.run.dir=cut", status=1)
    cli("resume", "cut")
    assert saved_epochs[:3] == [1, 2, 2]  # It went on from the first epoch's state.
    assert numbers("cut") == numbers("whole")
    assert_predicts_as_the_cpu_does(cli, "cut")


@pytest.mark.parametrize("words", [*(f"model={name}" for name in NO_NETWORKS), "auto budget=3"])
def test_learners_that_are_no_networks(words, simulated, cli):
    cli(*words.split(), *SMALL, "hydra.run.dir=run")
    assert result_in("run")["runs"][0]["device"] == simulated.device.type
    assert_predicts_as_the_cpu_does(cli, "run")


def test_streamed_features_give_the_resident_result(simulated, cli, monkeypatch):
    words = (*SMALL, *with_needed("model=gcn sampler=neighbor"), "dataset.dense=true")
    cli(*words, "trainer.epochs=2", "hydra.run.dir=resident")
    monkeypatch.setattr("gnnrun.training.devices.free_gpu_memory", lambda device: 0)
    cli(*words, "trainer.epochs=2", "hydra.run.dir=streamed")
    streamed, resident = (
        checkpoints.load(Path(name, "seed-0/checkpoint.pt")) for name in ("streamed", "resident")
    )
    torch.testing.assert_close(streamed, resident, atol=1e-4, rtol=0)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("overrides", FAMILIES + OTHERS)
def test_outputs_and_gradients_equal_the_cpus(overrides, is_sparse, simulated):
    def with_gradients(out, model):
        gradients = torch.autograd.grad(out.square().sum(), list(model.parameters()))
        return [each.cpu() for each in (out, *gradients)]

    case, device = Case(*overrides.split(), is_sparse=is_sparse), simulated.device
    expected = with_gradients(case.whole(), case.model)
    model = case.model.to(device)
    graph = DeviceGraph(case.graph.matrix, case.graph.features, device, True)
    labels = None if case.labels is None else case.labels.to(device)
    out = model(graph.exact_batch(graph.all_nodes, model.hops), labels)
    torch.testing.assert_close(with_gradients(out, model), expected, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize("sampler", Catalog().options("sampler"))
@pytest.mark.parametrize(
    "model", ["gcn", "gcn stopping=kipf2017", "sage model.aggregation=max", "gat", "unimp"]
)
def test_an_epoch_reads_from_the_device_once(model, sampler, simulated, tmp_path):
    config, graph = (
        configure(*SMALL, *f"model={model} sampler={sampler}".split()),
        load(*SMALL),
    )
    split = draw_split(graph, config.split, 0)
    trainer = Predictor(config, graph, split, simulated.device).learner.trainer(Team())
    epochs = trainer.fit(0, tmp_path / "no state", lambda _: None)
    simulated.reads.clear()
    assert "val_loss" in next(epochs)
    assert len(simulated.reads) == 1, simulated.reads


def test_the_simulated_device_is_as_strict_as_a_gpu(simulated):
    here, there = torch.ones(3), torch.ones(3, device=simulated.device)
    with pytest.raises(RuntimeError, match="two devices"):
        here + there
    with pytest.raises(RuntimeError, match="two devices"):
        here[there.long()]
    with pytest.raises((RuntimeError, TypeError), match="numpy"):
        there.numpy()
    assert simulated.reads == []
    assert (there.sum().item(), there.tolist(), len(there[there > 0])) == (3, [1, 1, 1], 3)
    assert len(simulated.reads) == 3
    with torch.autocast(simulated.device.type, torch.bfloat16):
        assert (there[None] @ there[:, None]).dtype == torch.bfloat16


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_max_aggregation_is_deterministic_and_equals_the_cpus(dtype, simulated):
    x = torch.randint(-3, 3, (40, 5)).to(dtype)  # With ties, as after a ReLU.
    results = []
    for device in (CPU, simulated.device):
        leaf = x.to(device).detach().requires_grad_()
        with devices.configured(device, 1, deterministic=True):
            out = Sparse.from_scipy(awkward_graph(0), device).row_max(leaf)
            results.append([out.cpu(), torch.autograd.grad(out.sum(), leaf)[0].cpu()])
    torch.testing.assert_close(*results)


def test_a_driver_that_is_too_old_means_the_cpu_and_says_why(cli, monkeypatch):
    def is_available():
        warnings.warn("CUDA initialization: The NVIDIA driver is too old", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    reason = "the NVIDIA driver is too old"
    assert cli(*TINY, "runs=2", "hydra.run.dir=run").count(reason) == 1
    assert result_in("run")["runs"][0]["device"] == "cpu"
    assert reason in cli("predict", "run")
    assert reason not in cli(*TINY, "device=cpu")
    for device in ("cuda", "cuda:0"):
        with pytest.raises(GnnrunError, match=reason):
            cli(*TINY, f"device={device}")


@pytest.mark.parametrize(("gpus", "uses_nccl"), [(["cuda:0"], False), (["cuda:0", "cuda:1"], True)])
def test_nccl_is_only_for_processes_with_a_gpu_each(gpus, uses_nccl, monkeypatch):
    for name, value in {"RANK": 0, "WORLD_SIZE": 2, "LOCAL_RANK": 0, "LOCAL_WORLD_SIZE": 2}.items():
        monkeypatch.setenv(name, str(value))
    backends = []
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: True)
    for name in ("init_process_group", "new_group"):
        monkeypatch.setattr(torch.distributed, name, lambda backend: backends.append(backend))
    for name in ("all_reduce", "destroy_process_group"):
        monkeypatch.setattr(torch.distributed, name, lambda *_: None)
    with joined_team(gpus):
        assert any("nccl" in backend for backend in backends) == uses_nccl
