"""Adam and the plateau schedule, against torch's."""

import numpy as np
import pytest
import torch
from helpers import configure

from gnnrun.models.base import family_of
from gnnrun.training.optimizer import Adam, Plateau


@pytest.mark.parametrize(
    ("name", "theirs"), [("adam", torch.optim.Adam), ("adamw", torch.optim.AdamW)]
)
def test_adam_equals_torchs_with_a_decay_per_layer(name, theirs):
    config = configure(
        f"optimizer={name}",
        "model.layers=3",
        "optimizer.weight_decay=[0.5,0.1]",
        "optimizer.decay_biases=false",
    )
    models = [family_of(config.model).build(5, 3) for _ in range(2)]
    models[1].load_state_dict(models[0].state_dict())
    linears = [stage.conv.linear for stage in models[1].stack]
    groups = [
        {"params": [each.weight], "weight_decay": decay}
        for each, decay in zip(linears, (0.5, 0.1, 0.1), strict=True)
    ]
    optimizers = (
        Adam(models[0], config.optimizer),
        theirs([*groups, {"params": [each.bias for each in linears], "weight_decay": 0}], 0.01),
    )
    for _ in range(5):
        for a, b in zip(*(model.parameters() for model in models), strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(*(model.state_dict() for model in models))
    penalty = sum(group["weight_decay"] * group["params"][0].square().sum() for group in groups) / 2
    assert float(optimizers[0].penalty()) == pytest.approx(penalty.item(), rel=1e-5)


@pytest.mark.parametrize(("monitor", "mode"), [("val_loss", "min"), ("val_acc", "max")])
def test_plateau_equals_torchs(monitor, mode):
    options = configure(
        "scheduler=plateau",
        f"scheduler.monitor={monitor}",
        "scheduler.patience=2",
        "scheduler.min_lr=1e-4",
    ).scheduler
    optimizer = torch.optim.SGD([torch.zeros(1)], 1.0)
    theirs, ours, lr = (
        torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, mode, patience=2, min_lr=1e-4),
        Plateau(),
        1.0,
    )
    for value in np.random.default_rng(0).random(40):
        theirs.step(value)
        lr = ours.next_lr(lr, {monitor: value}, options)
        assert lr == pytest.approx(optimizer.param_groups[0]["lr"])
