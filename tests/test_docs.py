"""The manual's commands and links are those of today's product."""

import importlib
import re
import shlex
import subprocess
from pathlib import Path

import pandas
import pytest
from helpers import result_in

from gnnrun.cli import parsing
from gnnrun.compose import planning
from gnnrun.errors import GnnrunError

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def shell_lines(text):
    """Those of `sh` blocks, and those that follow a prompt in any other block."""
    for language, block in FENCED.findall(text):
        for line in block.replace("\\\n", "").splitlines():
            if language == "sh" or line.startswith("$ "):
                yield line.removeprefix("$ ")


def commands_in(text):
    """The words of each command in a block, and of each whole one that a sentence quotes."""
    quoted = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    whole = [line for line in quoted if not re.search(r"\.\.\.|-cd DIR|\bNAME\b", line)]
    commands = []
    for line in [*shell_lines(text), *whole]:
        if match := re.fullmatch(r"(?:torchrun .* -m )?gnnrun\s(.*)", line, re.DOTALL):
            words = shlex.split(match[1], comments=True)
            words = [word.strip("[]") if word.startswith("[") else word for word in words]
            only_names_a_command = len(words) == 1 and words[0] in parsing.COMMANDS
            if not only_names_a_command and words not in commands:
                commands.append(words)
    return commands


def write_files(text):
    """Tables and configs whose name ends the sentence before them, or is their first line."""
    name = r"(\S+\.(?:csv|yaml))"
    named_before = re.findall(rf"`{name}`:\n\n```\w+\n(.*?)```", text, re.DOTALL)
    named_inside = re.findall(rf"```yaml\n# {name}\n(.*?)```", text, re.DOTALL)
    for path, content in named_before + named_inside:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content, "utf-8")
    for line in shell_lines(text):
        if line.startswith(("mkdir -p ", "printf ")):
            subprocess.run(line, shell=True, check=True)


class Accepted(Exception):
    """The command has checked its words, and would now read data or results."""


@pytest.fixture
def accepts(cli, monkeypatch):
    """Runs a command as far as it goes without files, and raises whatever it refuses."""

    def stop(*_, **__):
        raise Accepted

    def stop_after_parsing(*arguments, **options):
        parsing.folders_and_settings(*arguments, **options)
        raise Accepted

    parse_config, checking = planning.parse_config, []

    def parse_or_fail(*arguments):
        try:
            config = parse_config(*arguments)
        except GnnrunError as error:  # A sweep would only mark the job as invalid.
            raise AssertionError(str(error)) from error
        if checking[0] == "reproduce":  # One cell shows that its words are right.
            raise Accepted
        return config

    monkeypatch.setattr(planning, "parse_config", parse_or_fail)
    monkeypatch.setattr("gnnrun.execution.runner.Runner.prepare", stop)
    monkeypatch.setattr("gnnrun.results.folders.claim", stop)
    monkeypatch.setattr("gnnrun.cli.commands.inspect.load_graph", stop)
    for name in parsing.COMMANDS:
        module = importlib.import_module(f"gnnrun.cli.commands.{name}")
        if hasattr(module, "folders_and_settings"):
            monkeypatch.setattr(module, "folders_and_settings", stop_after_parsing)

    def check(words):
        checking[:] = words
        try:
            cli(*words)
        except Accepted:
            pass
        except Exception as error:
            error.add_note(f"In: gnnrun {shlex.join(words)}")
            raise

    return check


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_is_accepted(page, accepts):
    text = page.read_text("utf-8")
    write_files(text)
    for words in commands_in(text):
        accepts(words)


@pytest.mark.parametrize(
    "line",
    [
        "model.heads=4",
        "-m model=gcn,gat model.heads=4",
        "reproduce wu2019 dataset=demo",
        "auto model=gcn",
        "inspect dataset=nothing",
        "predict DIR output=a.csv",
    ],
)
def test_a_wrong_command_would_be_noticed(line, accepts):
    (words,) = commands_in(f"```sh\ngnnrun {line}  # A comment.\n```")
    with pytest.raises((GnnrunError, AssertionError)):
        accepts(words)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_anchors_resolve():
    links = []  # Where each stands, the folder that it starts from, and where it leads.
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        targets = re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", page.read_text("utf-8")))
        links += [(page, page.parent, target) for target in targets if "://" not in target]
    for source in [*ROOT.glob("gnnrun/**/*.py"), *ROOT.glob("configs/**/*.yaml")]:
        targets = re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", source.read_text("utf-8"))
        links += [(source, ROOT, target) for target in targets]

    broken = []
    for source, folder, target in links:
        path, _, anchor = target.partition("#")
        linked = folder / path if path else source
        if not linked.exists() or (anchor and anchor not in anchors_of(linked)):
            broken.append(f"{source.name}: {target}")
    assert links and not broken


def test_the_walkthrough_for_your_own_data(cli):
    text = (ROOT / "docs" / "walkthrough-data.md").read_text("utf-8")
    blocks = FENCED.findall(text)
    (script,) = (code for language, code in blocks if language == "python")
    exec(script, {})
    write_files(text)

    printed = ""
    shorter = {"runs=3": "runs=2 trainer.epochs=30 workers=1", "budget=60": "budget=3 workers=1"}
    for words in commands_in(text):
        printed += cli(*" ".join(shorter.get(word, word) for word in words).split())

    # What involves no training is shown just as it is.
    customers, calls, inspection, *_ = (code for language, code in blocks if language == "text")
    assert Path("customers.csv").read_text().startswith(customers)
    assert Path("calls.csv").read_text().startswith(calls)
    assert "".join(inspection.split()) in "".join(printed.split())
    assert result_in("outputs/sage")["summary"]["test_auc"]["mean"] > 0.7
    assert result_in("outputs/best")["summary"]["test_auc"]["mean"] > 0.65
    assert pandas.read_csv("predictions.csv").label.isna().sum() == 211
    assert pandas.read_csv("new.csv").split.tolist()[-2:] == ["new", "new"]
