"""Time gnnrun, through its real command, and its peers in turn. Prints Markdown tables.

python benchmarks/run.py --data DIR --graphs DIR --dgl PYTHON   the targets
python benchmarks/run.py wide --data DIR                        other models, widths and graphs
python benchmarks/run.py alone --data DIR                       work that no peer does
python benchmarks/run.py gpu --data DIR --graphs DIR --pyg-lib PYTHON
"""

import argparse
import contextlib
import json
import os
import platform
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cases
import graphs
import psutil
import torch

from gnnrun.config.validation import to_settings
from gnnrun.machine import cores
from gnnrun.ops.dense import onednn_is_faster
from gnnrun.results.folders import read_result

GNNRUN = [sys.executable, "-P", "-m", "gnnrun"]
PEER = str(Path(__file__).with_name("peer.py"))
UNTRAINED_RUNS = 5  # Label propagation has no epochs, so its seeds after the first are timed.


class Reading(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str = ""


def measure(command, **environment):
    """Wall time, and the peak of resident memory summed over the process and its workers."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)), stdout=log, stderr=log, env=os.environ | environment
        )
        family, looked = [process], start
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if time.perf_counter() - looked > 1:  # Listing processes is slow.
                    family, looked = [process, *process.children()], time.perf_counter()
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        log.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()}")
        return Reading(seconds, peak, log.read())


def compare(case, arguments, folder):
    overrides = [word.format(**vars(arguments)) for word in case.overrides.split()]
    if "{graphs}" in case.overrides and arguments.graphs is None:
        return f"| {case.name} | not measured: give --graphs |"
    is_sampled = "sampler=neighbor" in overrides
    graph = folder / "graph.npz"
    python = {
        "dgl": arguments.dgl,
        "pyg-tuned": arguments.pyg_lib if is_sampled else sys.executable,
    }.get(case.peer, sys.executable)
    if python is None:
        return (
            f"| {case.name} | not measured: give --{'dgl' if case.peer == 'dgl' else 'pyg-lib'} |"
        )
    graphs.export(overrides, graph, case.change, validate=not is_sampled)
    overrides += ["stopping=none", f"trainer.epochs={case.epochs}"] if case.epochs else []
    config = to_settings(graphs.resolve(overrides))
    (folder / "config.json").write_text(json.dumps(config))
    if case.change:  # The dataset's preset no longer applies, so spell it out.
        kept = ("model", "optimizer") if case.epochs else ("model",)
        overrides = [word for word in overrides if not word.startswith("dataset")]
        overrides += [
            f"{group}.{key}={value}" for group in kept for key, value in config[group].items()
        ]
        overrides += ["dataset=npz", f"dataset.path={graph}"]
    device = "cuda" if arguments.suite == "gpu" else "cpu"
    runs = max(1, case.whole_runs) if case.epochs else UNTRAINED_RUNS
    ours = [*GNNRUN, *overrides, f"device={device}", f"runs={runs}"]
    theirs = [python, PEER, case.peer, folder / "config.json", graph, f"--device={device}"]
    threads = [cores()] if case.is_large or device == "cuda" else sorted({1, cores()})
    if case.whole_runs:  # A whole process gets the thread count that was faster in a trial.
        measure([*GNNRUN, *overrides, f"hydra.run.dir={folder / 'warm'}"])
        threads = [last_json(measure([*theirs, "--threads", *threads]))["threads"]]
    theirs += ["--threads", *threads, f"--runs={max(1, case.whole_runs)}"]
    theirs += [f"--epochs={case.peer_epochs}"] if case.peer_epochs else []

    rounds = []
    for number in range(1 if case.whole_runs > 1 else arguments.rounds):
        mine, peer = measure([*ours, f"hydra.run.dir={folder / str(number)}"]), measure(theirs)
        if not case.whole_runs:
            first, *later = read_result(folder / str(number)).runs
            seconds = first.epoch_seconds or median(run.seconds for run in later)
            mine = mine._replace(seconds=seconds)
            peer = peer._replace(seconds=last_json(peer)["epoch_seconds"])
        rounds.append((mine, peer))
    mine, peer = (
        Reading(median(r.seconds for r in side), max(r.peak_bytes for r in side))
        for side in zip(*rounds, strict=True)
    )
    ratio = peer.seconds / mine.seconds
    target = (onednn_is_faster() and case.target_with_onednn) or case.target
    verdict = f"{target:g}x" + ("" if ratio >= target else ", **missed**")
    memory = f"{mine.peak_bytes / 1e9:.2f} / {peer.peak_bytes / 1e9:.2f}"
    times = duration(mine.seconds), duration(peer.seconds), f"{ratio:.1f}x"
    return f"| {' | '.join([case.name, case.peer, *times, verdict, memory])} |"


def alone(folder):
    """Yield a name, a reading, and perhaps the job whose epoch it timed."""
    cold = {"GNNRUN_CACHE": str(folder / "cold"), "NUMBA_CACHE_DIR": str(folder / "kernels")}
    for state in ("cold", "warm"):
        gat = [
            "model=gat",
            "dataset=cora",
            "trainer.epochs=200",
            f"hydra.run.dir={folder / state}-run",
        ]
        yield f"GAT on Cora, 200 epochs, {state} caches", measure([*GNNRUN, *gat], **cold)
    yield "`gnnrun list`", measure([*GNNRUN, "list"])
    grid = ["-m", "dataset=cora", "model.hidden=8,16,24,32,48", "model.dropout=range(0,1,0.1)"]
    yield (
        "A 50-job sweep of GCN on Cora, with its report",
        measure([*GNNRUN, *grid, f"hydra.sweep.dir={folder / 'grid'}"]),
    )
    many = [
        "-m",
        "model=gcn,sage,mlp,sgc,appnp",
        "dataset=cora,citeseer",
        "runs=100",
        "trainer.epochs=10",
    ]
    measure([*GNNRUN, *many, f"hydra.sweep.dir={folder / 'many'}"])
    yield "`report` over 1,000 runs", measure([*GNNRUN, "report", folder / "many"])

    tables = graphs.write_tables(folder)
    for state in ("first", "second"):
        name = f"`inspect` on CSV, 1M nodes x 32 columns, 10M edges, {state} time"
        yield name, measure([*GNNRUN, "inspect", *tables], **cold)
    for scale in (1, 10):
        graph = [f"dataset.nodes={169_343 * scale}", "dataset.degree=13.7", "dataset.classes=40"]
        graph += ["dataset.features=128", "dataset.dense=true"]
        sage = [
            "model=sage",
            "model.hidden=256",
            "model.norm=batch",
            "sampler=neighbor",
            "sampler.fanouts=[15,10]",
        ]
        run = folder / f"scale{scale}"
        measure([*GNNRUN, "inspect", *graph], **cold)
        reading = measure(
            [*GNNRUN, *graph, *sage, "trainer.epochs=1", f"hydra.run.dir={run}"], **cold
        )
        name = f"Sampled SAGE epoch and exact validation, generated graph of {scale}x arxiv"
        yield name, reading._replace(seconds=read_result(run).runs[0].epoch_seconds)
        yield (
            "`predict` on it: exact inference and a CSV file",
            measure([*GNNRUN, "predict", run], **cold),
        )


def last_json(reading):
    return json.loads(
        next(line for line in reading.output.splitlines() if line.startswith('{"epoch'))
    )


def machine():
    """The processor and the versions. A virtual machine may give only a processor's numbers."""
    name = platform.processor()
    if (listing := Path("/proc/cpuinfo")).exists():
        lines = [line.partition(":") for line in listing.read_text().splitlines()]
        fields = {key.strip(): value.strip() for key, _, value in lines}
        if {"model name", "cpu family", "model"} <= fields.keys():
            name = "{model name} (family {cpu family}, model {model})".format_map(fields)
    instructions = torch.backends.cpu.get_cpu_capability()
    route = "oneDNN" if onednn_is_faster() else "torch's default"
    return (
        f"{cores()} cores of {name} with {instructions}, torch {torch.__version__}, "
        f"dense products through {route}"
    )


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument(
        "suite", nargs="?", default="targets", choices=["targets", "wide", "alone", "gpu"]
    )
    parser.add_argument("--data", type=Path, required=True, help="a data_dir")
    parser.add_argument(
        "--graphs", type=Path, help="holds minesweeper.npz, squirrel_filtered.npz and photo.npz"
    )
    parser.add_argument("--dgl", help="a Python that has DGL")
    parser.add_argument("--pyg-lib", help="a Python that has PyG and pyg-lib")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="run the cases whose name contains one of these"
    )
    arguments = parser.parse_args()
    os.environ["GNNRUN_DATA"] = str(arguments.data.absolute())

    card = f"{torch.cuda.get_device_name()}, " if arguments.suite == "gpu" else ""
    print(card + machine(), end="\n\n")
    if arguments.suite == "alone":
        print("| Work | Time | Peak memory, GB |\n|---|---:|---:|")
        with tempfile.TemporaryDirectory() as folder:
            for name, reading in alone(Path(folder)):
                print(
                    f"| {name} | {duration(reading.seconds)} | {reading.peak_bytes / 1e9:.2f} |",
                    flush=True,
                )
        return
    print("| Work | Peer | gnnrun | Peer's time | Ratio | Target | Peak GB, ours / peer's |")
    print("|---|---|---:|---:|---:|---:|---:|")
    for case in getattr(cases, arguments.suite.upper()):
        if any(part in case.name for part in arguments.only):
            with tempfile.TemporaryDirectory() as folder:
                print(compare(case, arguments, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
