"""`sampler=full`: the whole training set in one step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gnnrun.training import devices, workload
from gnnrun.training.batches.base import Setup, Step


class Batches:
    def __init__(self, setup: Setup) -> None:
        model = setup.model
        self.graph = setup.placed
        self.train = setup.split.train
        whole_levels = model.whole_levels if model.cuttable else model.hops + 1
        self.batch = self.graph.exact_batch(self.train, model.hops, whole_levels)
        gpu_bytes = devices.free_gpu_memory(self.graph.device)
        workload.require_room_for_batch(setup.config, self.batch, gpu_bytes)

    def steps(self, targets: np.ndarray) -> Iterator[Step]:
        batch = self.batch
        if len(targets) < len(self.train):
            rows = self.train.searchsorted(targets) if batch.target_rows is None else targets
            index = self.graph.index
            batch = replace(batch, targets=index(targets), target_rows=index(rows))
        yield Step(batch, repeats=batch is self.batch)
