"""Which jobs are one experiment: what a report pools, and how it names what it keeps apart."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pandas
import pytest
from helpers import TINY, result_in

import gnnrun
from gnnrun.errors import GnnrunError
from gnnrun.results.sources import fingerprint

NET = """
import torch

class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.linear = torch.nn.Linear(in_channels, out_channels)

    def forward(self, x, edge_index):
        return self.linear(x)
"""
# The class is reached through a package's own file, and imports a module inside a method.
PACKAGE = {
    "nets/__init__.py": "from .linear import Net",
    "nets/linear.py": NET.replace(
        "return self.linear(x)", "from . import parts\n        return parts.scale(self.linear(x))"
    ),
    "nets/parts.py": "import gain\n\ndef scale(h):\n    return gain.GAIN * h",
    "gain.py": "GAIN = 1",
    "unused.py": "GAIN = 1",
}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    yield
    forget_modules()


def forget_modules():
    for name in list(sys.modules):
        if name.partition(".")[0] in ("v1", "v2", "nets", "gain"):
            del sys.modules[name]


def write(files):
    """Write the files, and have the next run import them afresh, as a new command would."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    for cached in list(Path().rglob("__pycache__")):
        shutil.rmtree(cached)
    forget_modules()


def own(target):
    return (*TINY, "model=pyg", f"model._target_={target}")


def reported(cli, *folders):
    output = cli("report", *folders, "out=report")
    return pandas.read_csv("report/table.csv"), output


def test_two_classes_of_one_name_are_two_rows(command):
    write({"v1.py": NET, "v2.py": NET.replace("self.linear(x)", "-self.linear(x)")})
    output = command("-m", *own("v1.Net,v2.Net"), "hydra.sweep.dir=s")
    table = pandas.read_csv("s/table.csv")
    assert table.model.tolist() == ["v1.Net", "v2.Net"] and "Test accuracy" in output
    scores = [result_in(f"s/{job}")["summary"]["test_acc"]["mean"] for job in (0, 1)]
    assert table.test_mean.tolist() == pytest.approx(scores)


def test_runs_are_pooled_across_comments_but_not_across_an_edit(cli):
    edits = {
        "first": PACKAGE,
        "commented": {"gain.py": '"""Why."""\nGAIN = (1)  # How.', "unused.py": "GAIN = 2"},
        "import_edited": {"gain.py": "GAIN = 2"},
        "class_edited": {"nets/linear.py": NET},
    }
    for seed, (folder, files) in enumerate(edits.items()):
        write(files)
        cli(*own("nets.Net"), f"seed={seed}", f"hydra.run.dir={folder}")
    table, output = reported(cli, *edits)
    assert table.n.tolist() == [2, 1, 1] and table.model.is_unique
    assert all(re.fullmatch(r"Net \(code \w{6}\)", name) for name in table.model)
    assert "These runs record different code for nets.Net" in output


def test_settings_are_ranked_on_validation_even_across_an_edit(cli):
    for rate, source in ((0.01, NET), (0.02, NET.replace("(x)", "(-x)"))):
        write({"v1.py": source})
        cli(*own("v1.Net"), f"optimizer.lr={rate}", f"hydra.run.dir={rate}")
    table, output = reported(cli, 0.01, 0.02)
    assert table.model.is_unique and "Ranked by validation" in output


def test_a_run_is_not_used_after_an_imported_module_was_edited(cli):
    write(PACKAGE)
    cli(*own("nets.Net"), "runs=2", "hydra.run.dir=run")
    shutil.rmtree("run/seed-1")
    write({"gain.py": "GAIN = 2"})
    with pytest.raises(GnnrunError, match=r"gain\.py has changed .*model-imports.gain\.txt"):
        cli("predict", "run", "--trust-code")
    assert "gain.py has changed" in cli("resume", "run", "--trust-code", status=1)
    copies = {path.stem for path in Path("run/model-imports").iterdir()}
    assert copies == {"nets", "nets.parts", "gain"}
    write({"gain.py": Path("run/model-imports/gain.txt").read_text()})
    cli("resume", "run", "--trust-code")


def test_a_record_without_a_fingerprint_is_judged_by_its_copy(cli):
    for seed, source in enumerate([NET, NET + "# A comment.", NET.replace("(x)", "(-x)")]):
        write({"v1.py": source})
        cli(*own("v1.Net"), f"seed={seed}", f"hydra.run.dir={seed}")
    for path in [*Path("0").glob("*.json"), *Path("2").glob("*.json")]:
        record = json.loads(path.read_text())
        record.pop("code", None)
        path.write_text(json.dumps(record))
    assert reported(cli, 0, 1, 2)[0].n.tolist() == [2, 1]


def test_a_job_that_never_started_is_no_other_version(cli):
    write({"v1.py": NET})
    cli("-m", *own("v1.Net"), "seed=0,1", "hydra.sweep.dir=s")
    shutil.rmtree("s/1")
    Path("s/1").mkdir()
    Path("s/1/job.json").write_text(
        json.dumps(json.loads(Path("s/sweep.json").read_text())["jobs"]["1"])
    )
    table, _ = reported(cli, "s")
    assert (table.model.tolist(), table.status.tolist()) == (["Net"], ["1 of 2 unfinished"])


def test_a_file_edited_after_its_import_is_refused():
    write({"v1.py": NET})
    gnnrun.run(*own("v1.Net"), quiet=True)
    Path("v1.py").write_text(NET.replace("(x)", "(-x)"))
    with pytest.raises(GnnrunError, match=r"v1\.py has changed since it was imported"):
        gnnrun.run(*own("v1.Net"), quiet=True)


def test_a_notebooks_class_is_pooled_until_it_is_defined_again(cli, monkeypatch):
    notebook = type(sys)("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    for seed in range(3):
        if seed != 1:
            exec(NET, vars(notebook))
        gnnrun.run(*own("__main__.Net"), f"hydra.run.dir={seed}", seed=seed, quiet=True)
    assert reported(cli, 0, 1, 2)[0].n.tolist() == [2, 1]


def test_the_fingerprint_is_the_same_on_every_python():
    source = NET + 'def show(a, /, *b, c=None): return f"{a!r:>{c}} é {b=}", u"", 1e3, b"x"'
    assert fingerprint({"model-source.txt": source.encode()}) == "7dafaf3ac252f3ef"


def test_an_edited_config_file_is_named_by_what_changed(cli):
    for hidden in (8, 16):
        write({"mine/model/ours.yaml": f"defaults: [gcn, _self_]\nhidden: {hidden}"})
        cli("-cd", "mine", *TINY, "model=ours", f"hydra.run.dir={hidden}")
    table, _ = reported(cli, 8, 16)
    assert table["model.hidden"].tolist() == [8, 16] and "folder" not in table


@pytest.mark.parametrize(
    ("override", "departs"),
    [
        ("trainer.save_embeddings=false", False),
        ("trainer.checkpoint_seconds=5", False),
        ("dataset.mmap=true", False),
        ("model.hidden=8", False),  # The recipe's own value.
        ("model.hidden=9", True),
    ],
)
def test_only_what_affects_numbers_departs_from_a_recipe(override, departs, cli):
    row = {"name": "A", "overrides": [*TINY, "model.hidden=8"], "published": {"demo": None}}
    write({"mine/table/t.yaml": json.dumps({"title": "T", "runs": 1, "rows": [row]})})
    output = cli("-cd", "mine", "reproduce", "t", override)
    assert ("depart from the recipes" in output) == departs


@pytest.mark.parametrize("way", ["command", "table", "config file", "deterministic"])
def test_a_trial_and_its_rerun_are_one_entry(way, cli):
    search = "search=optuna", "hydra.sweeper.n_trials=3", "optimizer.lr=interval(0.001,0.1)"
    output = cli("-m", *TINY, *search, "hydra.sweep.dir=s")
    best = shlex.split(re.search(r"^Best on .*: gnnrun (.*)", output, re.MULTILINE)[1])
    shown = re.search(r"^1 +demo \(generated\) +gcn +(\S+)", output, re.MULTILINE)[1]
    write({"mine/model/tuned.yaml": "defaults: [gcn]"})
    rerun = {
        "command": best,
        "table": [*TINY, f"optimizer.lr={shown}"],
        "config file": ["-cd", "mine", *best, "model=tuned"],
        "deterministic": [*best, "trainer.deterministic=true"],
    }[way]
    cli(*rerun, "workers=1", "runs=10", "hydra.run.dir=rerun")
    table, output = reported(cli, "s", "rerun")
    assert sorted(table.n) == [1, 1, 10]
    assert table.val_mean[table.n == 10].item() == pytest.approx(
        result_in("rerun")["summary"]["val_acc"]["mean"]
    )
    assert ("as they are rounded here" in output) == (way == "table")


def test_trials_that_only_look_alike_stay_apart(cli):
    cli("-m", *TINY, "optimizer.lr=0.012000001,0.012000002,0.012", "hydra.sweep.dir=s")
    assert len(pandas.read_csv("s/table.csv")) == 3


def test_runs_from_different_versions_say_so(cli):
    cli("-m", *TINY, "model=gcn,mlp", "hydra.sweep.dir=s")
    assert "different versions" not in cli("report", "s")
    record = result_in("s/0")
    record["versions"]["torch"] = "1.0"
    Path("s/0/result.json").write_text(json.dumps(record))
    assert "different versions of torch (1.0, " in cli("report", "s")
