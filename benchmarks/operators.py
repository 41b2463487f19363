"""Where an epoch's time goes, by operator. Usage: python benchmarks/operators.py OVERRIDES..."""

import sys
from pathlib import Path

from gnnrun.machine import tune_process

DENSE_PRODUCTS = (
    *("aten::mm", "aten::addmm", "aten::bmm"),
    *("mkldnn::_linear_pointwise", "aten::mkldnn_linear_backward_weights"),
)
EPOCHS = 3


def main():
    tune_process()
    import graphs
    import torch

    from gnnrun.data.load import load_graph
    from gnnrun.experiment import checked_split, running
    from gnnrun.training.distributed import Team
    from gnnrun.training.predictor import Predictor
    from gnnrun.training.workload import threads_for

    config = graphs.resolve([*sys.argv[1:], "trainer.checkpoint_seconds=1e9"])
    graph = load_graph(config.dataset, config.data_dir, config.cache_dir)
    split = checked_split(config, graph, 0)
    with running(config, "cpu", threads_for(config, graph, split)) as device:
        trainer = Predictor(config, graph, split, device).learner.trainer(Team())
        epochs = trainer.fit(0, Path("no state to resume"), lambda _: None)
        next(epochs)
        with torch.profiler.profile() as profile:
            for _ in range(EPOCHS):
                next(epochs)
    seconds = {
        event.key: event.self_cpu_time_total / 1e6 / EPOCHS for event in profile.key_averages()
    }
    dense = sum(seconds.pop(name, 0) for name in DENSE_PRODUCTS)
    rows = {"the epoch": sum(trainer.seconds[1:]) / EPOCHS, "dense products": dense} | seconds
    for name, value in sorted(rows.items(), key=lambda row: -row[1])[:10]:
        print(f"{1000 * value:10.2f} ms  {name}")


if __name__ == "__main__":
    main()
