"""The research walkthrough, from the files and commands on its page, at small sizes."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pandas
from conftest import ROOT
from helpers import numbers, result_in

PAGE = (ROOT / "docs" / "walkthrough-research.md").read_text("utf-8")
SMALLER = {"trials=20": "trials=2", "runs=10": "runs=2"}


def test_the_walkthrough(cli, monkeypatch):
    monkeypatch.setattr("gnnrun.report.figures.draw", lambda *_: [])
    Path("author").mkdir()
    monkeypatch.chdir("author")
    for text, name in re.findall(r"```(?:python|yaml)\n(# (\S+)\n.*?)```", PAGE, re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    outputs = []
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        program, *words = (SMALLER.get(word, word) for word in shlex.split(line))
        if program == "gnnrun":
            words += [] if words[0] == "report" else ["workers=1"]
            words += ["trainer.epochs=3"] if "-cd" in words else []
            outputs.append(cli(*words))
        elif program == "python":
            runpy.run_path(*words)
        elif program == "cd":  # The reviewer has none of the author's files.
            monkeypatch.chdir(*words)
            Path("../author").rename("../gone")
            del sys.modules["network"], sys.modules["layer"]
        else:
            subprocess.run([program, *words], check=True)

    first, _, _, ablation, *reruns = outputs
    assert "edge column place: 2 categories" in first and "weighted by weight" in first
    table = pandas.read_csv("tuned/table.csv")
    assert table.model.tolist() == ["gcn", "ours"] and table.n.tolist() == [2, 2]
    winner = result_in("tuned/winner-1")
    assert winner["config"]["model"]["arguments"]["smooth"] != 0.1
    assert "ignores the edge weights" not in "".join(outputs)
    assert pandas.read_csv("gate/table.csv").difference.notna().tolist() == [False, True]
    assert "model.gate=false" in ablation
    assert len(reruns) == 2 and all("they are identical" in output for output in reruns)
    assert numbers("gate-rerun") == numbers("gate")
    assert Path("tuned-rerun/table.md").read_text() == Path("tuned/table.md").read_text()
    for report in Path().glob("*/report.html"):
        assert "author" not in report.read_text("utf-8")
