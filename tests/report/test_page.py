"""The page, its figures and the table files."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pandas
from helpers import TINY

HOSTILE = "<script>a|b_c $x$ 50% & \\end{table} #1 [red]\x1b[2J"


def test_the_page_is_self_contained_and_users_text_stays_text(cli):
    cli(
        "-m",
        *TINY,
        "model.hidden=8,16",
        "runs=2",
        "trainer.save_embeddings=true",
        "hydra.sweep.dir=s",
    )
    for path in Path("s").glob("*/result.json"):
        content = json.loads(path.read_text())
        content["model"], content["dataset"], content["per_class"][0]["name"] = (
            "=cmd()",
            HOSTILE,
            HOSTILE,
        )
        path.write_text(json.dumps(content))
    output = cli("report", "s")
    assert "[red]\\x1b[2J" in output and "\x1b" not in output

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path("s/report.html").read_text("utf-8"))
    assert not {"script", "link", "a"} & {tag for tag, _ in tags}
    assert all(attributes["src"].startswith("data:") for tag, attributes in tags if tag == "img")
    drawn = " ".join(path.name for path in Path("s/figures").glob("1-script*.pdf"))
    for name in (
        "scores",
        "model-hidden",
        "curves-loss",
        "curves-acc",
        "degree",
        "classes",
        "confusion",
        "embedding",
    ):
        assert name in drawn

    assert set(pandas.read_csv("s/table.csv").model) == {"'=cmd()"}
    rows = [
        line for line in Path("s/table.md").read_text("utf-8").splitlines() if line.startswith("|")
    ]
    assert (
        len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1 and "\\<script\\>" in rows[2]
    )
    assert Path("s/table.tex").read_text("utf-8").count("\\end{table}") == 1
    if shutil.which("pdflatex"):
        Path("s/paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
        )
        subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], cwd="s", check=True, stdin=subprocess.DEVNULL
        )
