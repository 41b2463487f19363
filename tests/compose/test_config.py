"""Composition, validation, and the commands that only read configs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import TINY, configure, result_in

from gnnrun.compose.catalog import GROUPS, Catalog, description_of
from gnnrun.config.validation import parse_config, to_settings
from gnnrun.errors import GnnrunError


def test_precedence():
    preset = configure("model=gat", "dataset=pubmed")
    assert (preset.optimizer.weight_decay, preset.model.output_heads, preset.dataset.normalize) == (
        1e-3,
        8,
        "row",
    )
    chosen = configure(
        "model=gat", "dataset=pubmed", "optimizer=adamw", "optimizer.lr=0.3", "model.dropout=0.1"
    )
    assert (chosen.optimizer.name, chosen.optimizer.lr, chosen.optimizer.weight_decay) == (
        "adamw",
        0.3,
        1e-3,
    )
    assert chosen.model.input_dropout == chosen.model.attention_dropout == 0.1
    recipe = configure("experiment=luo2024/gcn", "dataset=cora")
    assert (recipe.dataset.normalize, recipe.model.bias, recipe.model.hidden) == ("none", True, 512)
    changed = configure(
        "model.hidden=4", "stopping=none", "split=public", "experiment=shchur2018/gcn"
    )
    assert (changed.model.hidden, changed.stopping.name, changed.split.name) == (
        4,
        "none",
        "public",
    )


def test_arxivs_depth_follows_a_list_of_fanouts():
    assert configure("model=sage", "dataset=ogbn-arxiv", "sampler=neighbor").model.layers == 3
    assert (
        configure(
            "model=sage", "dataset=ogbn-arxiv", "sampler=neighbor", "sampler.fanouts=[30,30]"
        ).model.layers
        == 2
    )


@pytest.mark.parametrize("preset", Catalog().options("preset"))
def test_every_preset_is_valid_and_survives_storing(preset):
    model, dataset = preset.split("/")
    config = configure(f"model={model}", f"dataset={dataset}")
    assert parse_config(yaml.safe_load(yaml.safe_dump(to_settings(config)))) == config


def test_every_option_has_a_description():
    assert all(
        description_of(path)
        for group in (*GROUPS, "table")
        for path in Catalog().options(group).values()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=gta", "no model gta. Did you mean gat?"),
        ("dataset=Cora", "Did you mean cora?"),
        ("modle=gcn", "Did you mean model?"),
        ("lr=0.1", "Did you mean optimizer.lr?"),
        ("model.hiden=3", "Did you mean model.hidden?"),
        ("trainer.epoch=3", "Did you mean trainer.epochs?"),
        ("trainer=3", "trainer"),
        ("model.norm=bacth", "Did you mean batch?"),
        ("model.dropout=1", "model.dropout must be a number from 0 to below 1, not 1"),
        ("model.layers=2.5", "model.layers must be a whole number"),
        ("optimizer.lr=nan", "optimizer.lr must be a number above 0"),
        ("runs=0", "runs must be a whole number"),
        ("seed=-1", "seed must be a whole number"),
        ("device=gpu", "device must be auto, cpu, cuda, cuda:N or mps"),
        ("device=cuda:99", "device=cuda:99 is not available"),
        ("model.heads=2", "not a setting of model=gcn. Remove it, or choose model=gat or unimp"),
        ("model=gat model.hidden=10", "must be a multiple of 8"),
        ("sampler.batch_size=5", "choose sampler=neighbor"),
        ("stopping=none stopping.patience=5", "not a setting of stopping=none"),
        ("sampler=neighbor sampler.fanouts=[5,5,5]", "lists 3 hops but the model takes 2"),
        ("sampler=neighbor sampler.fanouts=0", "samples nothing"),
        ("sampler=neighbor model=mlp", "reads no neighbours"),
        ("sampler=neighbor model=label_prop", "does not train"),
        ("model=label_prop optimizer.lr=1", "has no effect"),
        ("split=ratio split.fixed=true split.cycle=3", "keeps one split"),
        ("scheduler=plateau scheduler.min_lr=1", "is above optimizer.lr"),
        ("reproduce wu2019 model=gcn", "No row of wu2019"),
        ("split=public", "this one has none"),
        ("split=ratio split.train=0.9", "no training or no test"),
        ("dataset=csv", "dataset.nodes is required"),
        ("model=pyg", "model._target_ is required"),
        ("model=gcn,gat", "Add -m"),
        ("model.hidden=(3", "Cannot read model.hidden"),
        ("model.hidden=${nothing}", "nothing"),
        ("hydra.job.chdir=true", "would have no effect"),
        ("experiment=wu2019/sgc dataset=demo", "no settings for dataset demo"),
        ("-m model.hiden=1,2", "Did you mean model.hidden?"),
        ("-m model=gcn,gta", "Did you mean gat?"),
        ("-m seed=range(0,999999999)", "1 to 100,000 jobs"),
        ("search=optuna", "Add -m"),
        ("reprot x", "Did you mean report?"),
        ("reproduce kipf", "Did you mean kipf2017?"),
        ("reproduce wu2019 dataset=demo", "has no dataset demo"),
        ("resume", "Give one folder of results"),
        ("resume nowhere", "holds no run"),
        ("report nowhere", "is not a folder"),
        ("--nothing", "unrecognized arguments"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(words, message, cli):
    with pytest.raises(GnnrunError) as caught:
        cli(*words.split())
    assert message in str(caught.value) and len(str(caught.value)) < 300
    assert not Path("outputs").exists()


def test_the_real_command_prints_the_message_alone(command):
    assert command("model=gta", status=1) == "Error: There is no model gta. Did you mean gat?\n"


def test_a_recipe_without_its_header_is_refused(cli):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/own.yaml").write_text("model: {hidden: 7}")
    with pytest.raises(GnnrunError, match="# @package _global_"):
        cli("-cd", "mine", "experiment=own")


def test_a_users_config_folder_adds_and_replaces_options(cli):
    files = {
        "model/wide.yaml": "# Mine.\ndefaults: [gcn, _self_]\nhidden: 20",
        "optimizer/adam.yaml": "name: adam\nlr: 0.5",
    }
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True)
        Path("mine", name).write_text(text)
    cli("-cd", "mine", *TINY, "model=wide", "hydra.run.dir=run")
    stored = yaml.safe_load(Path("run/config.yaml").read_text())
    assert (result_in("run")["model"], stored["model"]["hidden"], stored["optimizer"]["lr"]) == (
        "wide",
        20,
        0.5,
    )
    assert "Mine." in cli("list", "model", "-cd", "mine")
    assert yaml.safe_load(cli("--cfg", "job", "-cd", "mine", *TINY, "model=wide")) == stored


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gnnrun model=gc", {"model=gcn", "model=gcnii"}),
        ("gnnrun -m dataset=cora,pu", {"dataset=cora,pubmed"}),
        ("gnnrun model=gat model.he", {"model.head=", "model.heads="}),
        ("gnnrun rep", {"report", "reproduce"}),
        ("gnnrun reproduce ki", {"kipf2017"}),
    ],
)
def test_tab_completion(line, expected, command):
    assert (
        set(command("-sc", "query=bash", env=os.environ | {"COMP_LINE": line}).split()) == expected
    )


def imported_by(*words):
    code = (
        "import sys; from gnnrun.cli import dispatch; dispatch(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *words], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("words", ["--help", "list"])
def test_help_and_list_import_nothing_slow(words):
    assert not imported_by(words) & {"torch", "hydra", "numpy"}


def test_a_cora_run_imports_only_what_it_needs(real):
    real("Planetoid")
    slow = {"torch_geometric", "ogb", "matplotlib", "numba", "pandas", "sklearn", "torch._dynamo"}
    assert not imported_by("dataset=cora", "trainer.epochs=2") & slow
