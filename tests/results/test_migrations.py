"""Folders that the first release wrote. Each holds its data, and the predictions that it made."""

import json
import shutil
from pathlib import Path

import msgspec
import pandas
import pytest
from conftest import ROOT
from helpers import TINY, result_in

from gnnrun.results.folders import read_result

STORED = ROOT / "tests" / "stored"
FORMAT_1 = ["format-1", "format-1-awkward", "format-1-arrays", "format-1-featureless"]
FORMAT_1 += ["format-1-pyg"]  # PyG's GCN on a weighted graph, from before it was given weights.


def is_part_of(old, new):
    if isinstance(old, dict):
        return all(key in new and is_part_of(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_part_of, old, new))
    return old == new


def assert_predicts_as_before(cli):
    cli("predict", "old", "out=p.csv")
    expected = pandas.read_csv("old/expected.csv")
    pandas.testing.assert_frame_equal(pandas.read_csv("p.csv"), expected, atol=1e-5)


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_opens_whole(name, cli):
    shutil.copytree(STORED / name, "old")
    stored = result_in("old")
    opened = json.loads(msgspec.json.encode(read_result(Path("old"))))
    assert is_part_of(stored | {"format": 2}, opened)
    cli("report", "old")
    cli("resume", "old")
    assert result_in("old") == stored
    assert_predicts_as_before(cli)


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_resumes_with_the_splits_and_scales_that_it_had(name, cli):
    shutil.copytree(STORED / name, "old")
    for _ in range(2):  # The second time, its records are of format 2.
        shutil.rmtree("old/seed-1")
        Path("old/result.json").unlink()
        cli("resume", "old")
        runs = result_in("old")["runs"], result_in(STORED / name)["runs"]
        for run, stored in zip(*runs, strict=True):
            assert run["split"] == stored["split"]
            assert run["test_loss"] == pytest.approx(stored["test_loss"], abs=1e-4)
        assert_predicts_as_before(cli)


def test_a_job_of_format_1_that_never_began_reads_the_data_as_its_sweep_did(cli):
    shutil.copytree(STORED / "format-1-awkward", "sweep/0")
    job = json.loads(Path("sweep/0/job.json").read_text())
    for key in ("nodes", "edges"):
        job["config"]["dataset"][key] = str(Path(f"sweep/0/{key}.csv").absolute())
    Path("sweep/0/job.json").write_text(json.dumps(job))
    plan = {"format": 1, "jobs": dict.fromkeys("01", job | {"data": None, "threads": 0})}
    Path("sweep/sweep.json").write_text(json.dumps(plan))
    cli("resume", "sweep")
    first, second = result_in("sweep/0"), result_in("sweep/1")
    assert first["data"]["fingerprint"] == second["data"]["fingerprint"]
    assert [run["split"] for run in first["runs"]] == [run["split"] for run in second["runs"]]


def test_later_trials_of_a_search_of_format_1_keep_its_splits(cli):
    search = ("search=optuna", "hydra.sweeper.n_trials=2", "optimizer.lr=interval(0.01,0.1)")
    cli("-m", *TINY, *search, "runs=2", "split.redraw_test=true", "hydra.sweep.dir=sweep")
    splits = [run["split"] for run in result_in("sweep/1")["runs"]]
    shutil.rmtree("sweep/1")
    for path in map(Path, ("sweep/sweep.json", "sweep/0/job.json", "sweep/0/result.json")):
        record = json.loads(path.read_text()) | {"format": 1}
        words = record.get("search") or record["overrides"]
        words[:] = [word for word in words if not word.startswith("split.")]
        record.get("config", {})["split"] = {"name": "auto"}
        path.write_text(json.dumps(record))
    cli("resume", "sweep")
    assert [run["split"] for run in result_in("sweep/1")["runs"]] == splits


def test_a_job_of_format_1_without_features_keeps_its_hashed_positions(cli):
    shutil.copytree(STORED / "format-1-featureless", "old")
    stored = result_in("old")
    for path in Path("old").glob("seed-*"):
        shutil.rmtree(path)
    Path("old/result.json").unlink()
    job = json.loads(Path("old/job.json").read_text())
    Path("old/job.json").write_text(json.dumps(job | {"data": None, "threads": 0}))  # Never begun.
    cli("resume", "old")
    assert result_in("old")["data"]["features"] == stored["data"]["features"] == 113
    assert_predicts_as_before(cli)


def test_a_search_of_format_1_resumes_from_its_finished_trials(cli, monkeypatch):
    """Of its five trials, two had finished and a third had been drawn."""
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    shutil.copytree(STORED / "format-1-search", "old")
    finished = [result_in(f"old/{trial}") for trial in (0, 1)]
    drawn = json.loads(Path("old/2/job.json").read_text())["overrides"]
    cli("resume", "old")
    assert [result_in(f"old/{trial}") for trial in (0, 1)] == finished
    assert result_in("old/2")["overrides"] == drawn
    splits = {tuple(run["split"] for run in result_in(f"old/{n}")["runs"]) for n in range(5)}
    assert len(splits) == 1 and len(pandas.read_csv("old/table.csv")) == 5
