"""What makes two jobs the same experiment: the settings that affect numbers, data, split and code.

Pooling, growing a sweep, the names of rows, the stored command and a paper table's list of changes
all ask here.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnrun.results import sources
from gnnrun.results.records import Job, Result

# How a command starts its jobs. These are left out of the command that a job stores.
LAUNCH_KEYS = ("hydra", "search", "cluster", "workers")
# Where a job runs. These may change when a stored job is used again.
PLACEMENT_KEYS = ("workers", "device", "data_dir", "cache_dir")
# Every setting that leaves a seed's numbers the same, apart from rounding. A group's name stands
# for all of its settings. Any setting that is not listed here makes another experiment.
_NEUTRAL_KEYS = (
    *LAUNCH_KEYS,
    *PLACEMENT_KEYS,
    "seed",
    "runs",
    "logger",
    "dataset.mmap",
    "sampler.eval_edges",
    "trainer.threads",
    "trainer.deterministic",
    "trainer.checkpoint_seconds",
    "trainer.save_embeddings",
)
# These are applied after the data's fingerprint is taken, so they belong to a row of a table. The
# fingerprint covers every other setting of a dataset, and those belong to a column.
PREPROCESSING_KEYS = ("dataset.normalize", "dataset.undirected", "dataset.drop_self_loops")


def is_launch_key(key: str) -> bool:
    return _is_among(key, LAUNCH_KEYS)


def affects_numbers(key: str) -> bool:
    return not _is_among(key, _NEUTRAL_KEYS)


def defines_benchmark(key: str) -> bool:
    """Whether the setting chooses the data or the split, and not what is done with them."""
    return _is_among(key, ("dataset", "split")) and key not in PREPROCESSING_KEYS


def deciding_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a resolved config that affect numbers, under the keys that set them."""
    flat: dict[str, Any] = {}
    for name, value in config.items():
        if isinstance(value, dict):
            # What is passed on to a user's class is set as model.NAME, like any other setting.
            section = value | value.get("arguments", {})
            flat |= {f"{name}.{key}": section[key] for key in section if key != "arguments"}
        else:
            flat[name] = value
    return {key: value for key, value in flat.items() if affects_numbers(key)}


def method_settings(job: Job) -> dict[str, Any]:
    """The deciding settings outside the benchmark. An invalid job has only its overrides."""
    settings = deciding_settings(job.config or typed_settings(job))
    return {key: value for key, value in settings.items() if not defines_benchmark(key)}


def benchmark_settings(job: Job) -> dict[str, Any]:
    settings = deciding_settings(job.config)
    return {key: value for key, value in settings.items() if defines_benchmark(key)}


def typed_settings(job: Job) -> dict[str, str]:
    """The settings that the job's command gave, with their values as text."""
    settings = {}
    for override in job.overrides:
        key, _, value = override.partition("=")
        settings[key] = value
    return settings


def benchmark_key(job: Job) -> str:
    """Equal for jobs on the same data and splits, however those were spelled."""
    assert job.data is not None
    split_seed = job.config["split"].get("seed", 0)
    return f"{job.data.fingerprint} {job.data.generated} {job.data.split} {split_seed}"


def method_key(settings: Mapping[str, Any], code: str, edge_features: str) -> str:
    """Equal for jobs that do the same thing with their benchmark."""
    return json.dumps([settings, code, edge_features], sort_keys=True)


def experiment_key(job: Job) -> str:
    """Equal for jobs whose seeds may be pooled."""
    return f"{benchmark_key(job)} {method_key(method_settings(job), job.code, job.edge_features)}"


def code_of(result: Result) -> str:
    """The fingerprint of a user's model code. It is empty for our models and PyG's, and until a
    job starts. A record of format 1 has none, so it is taken from the copy in the job's folder."""
    copy = Path(result.folder, sources.CLASS_COPY)
    if not result.code and copy.exists():
        return sources.fingerprint({sources.CLASS_COPY: copy.read_bytes()})
    return result.code


def _is_among(key: str, names: tuple[str, ...]) -> bool:
    group = key.replace("/", ".").partition(".")[0]
    return key in names or group in names
