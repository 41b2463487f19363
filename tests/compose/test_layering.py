"""What presets, recipes and a user's config files give a job, and what a table says of that."""

import html
import json
from pathlib import Path

import pandas
import pytest
import yaml
from helpers import TINY, result_in, save_graph

from gnnrun.compose.catalog import Catalog
from gnnrun.errors import GnnrunError

GLOBAL = "# @package _global_\n"
GAT = "_target_: torch_geometric.nn.GAT"


@pytest.fixture
def settings(cli):
    """`settings(files, "model=ours")` is the config of that command, with those files in -cd."""

    def resolve(files, *words):
        write(files)
        return yaml.safe_load(cli("--cfg", "-cd", "mine", *words))

    return resolve


def write(files):
    Path("mine").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", f"{name}.yaml").write_text(text)


def test_the_real_command_refuses_a_recipes_setting_for_another_option(command):
    write({"experiment/own": GLOBAL + "split: {train: 0.1}"})
    output = command("-cd", "mine", "experiment=own", status=1)
    assert "split.train is not a setting of split=auto" in output and "override /split" in output
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    ("recipe", "words", "key"),
    [
        ("sampler: {fanouts: [5, 5]}", "", "sampler.fanouts"),
        ("scheduler: {factor: 0.5}", "", "scheduler.factor"),
        ("postprocess: {steps: 5}", "", "postprocess.steps"),
        ("stopping: {window: 5}", "", "stopping.window"),
        ("dataset: {label: topic}", "dataset=cora", "dataset.label"),
        ("model: {heads: 2}", "model=gcn", "model.heads"),
        ("split: {stratified: true}", "split=per_class", "split.stratified"),
        ("defaults: [override /split: public]\nsplit: {train: 0.1}", "", "split.train"),
        (
            "defaults: [override /stopping: none]\nstopping: {patience: 100}",
            "",
            "stopping.patience",
        ),
    ],
)
def test_a_recipes_setting_is_never_dropped_unasked(recipe, words, key, settings):
    with pytest.raises(GnnrunError, match=f"{key} is not a setting of"):
        settings({"experiment/own": GLOBAL + recipe}, "experiment=own", *words.split())


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("model/ours", "defaults: [gcn, _self_]\nheads: 4", "model=ours"),
        ("split/ours", "defaults: [public, _self_]\ntrain: 0.1", "split=ours"),
        ("preset/gcn/demo", GLOBAL + "sampler: {fanouts: 5}", "model=gcn"),
        ("preset/sage/demo", GLOBAL + "model: {normalize: row}", "model=sage"),
    ],
)
def test_nor_is_that_of_an_option_or_a_preset(name, text, word, settings):
    with pytest.raises(GnnrunError, match="is not a setting of"):
        settings({name: text}, word)


def test_a_config_file_passes_a_class_the_settings_that_our_models_also_have(settings):
    files = {"model/ours": f"defaults: [pyg, _self_]\n{GAT}\nheads: 4"}
    assert settings(files, "model=ours")["model"]["arguments"] == {"heads": 4}


def test_the_settings_of_a_replaced_option_are_left_out(settings):
    sampled = "experiment=tutorial/sage_arxiv"
    assert settings({}, sampled, "sampler=full")["sampler"] == {"name": "full"}
    assert "patience" not in settings({}, sampled, "stopping=none")["stopping"]
    assert "monitor" not in settings({}, "dataset=ogbn-arxiv", "stopping=kipf2017")["stopping"]
    outer = GLOBAL + "defaults: [/experiment/tutorial/sage_arxiv, override /sampler: full]"
    assert settings({"experiment/own": outer}, "experiment=own")["sampler"] == {"name": "full"}


@pytest.mark.parametrize("dataset", ["cora", "citeseer", "pubmed", "ogbn-arxiv"])
def test_every_model_gets_the_same_preprocessing(dataset, settings):
    files = {"model/ours": f"defaults: [pyg, _self_]\n{GAT}"}
    models = ["ours", *set(Catalog().options("model")) - {"pyg"}]
    used = [settings(files, f"model={model}", f"dataset={dataset}")["dataset"] for model in models]
    kinds = {(each["normalize"], each["undirected"], each["drop_self_loops"]) for each in used}
    assert kinds == {("none", True, False) if dataset == "ogbn-arxiv" else ("row", True, True)}


def test_a_recipe_starts_from_no_normalisation_unless_the_user_says_otherwise(settings):
    files = {
        "experiment/own": GLOBAL + "model: {hidden: 8}",
        "dataset/scaled": "defaults: [cora, _self_]\nnormalize: standardize",
    }
    recipe = settings(files, "experiment=own", "dataset=cora")
    assert (recipe["dataset"]["normalize"], recipe["trainer"]["epochs"]) == ("none", 500)
    for words in (["dataset=scaled"], ["dataset=scaled", "experiment=own"]):
        assert settings(files, *words)["dataset"]["normalize"] == "standardize"


def test_a_config_that_extends_an_option_keeps_its_preset(settings):
    files = {
        "model/wide": "defaults: [gcn, _self_]\nhidden: 256",
        "model/wider": "defaults: [wide, _self_]\nhidden: 512",
        "dataset/ours": "defaults: [cora]",
    }
    for model, hidden in (("wide", 256), ("wider", 512)):
        typed = settings({}, "model=gcn", "dataset=cora", f"model.hidden={hidden}")
        assert settings(files, f"model={model}", "dataset=cora") == typed
        assert settings(files, f"model={model}", "dataset=ours") == typed
    own_preset = {"preset/wide/cora": GLOBAL + "model: {hidden: 7}"}
    wide = settings(own_preset, "model=wide", "dataset=cora")
    assert (wide["model"]["hidden"], wide["trainer"]["epochs"]) == (7, 500)


def test_a_search_layers_its_trials_alike(cli):
    write({"model/ours": "defaults: [gcn]", "preset/gcn/demo": GLOBAL + "model: {bias: false}"})
    search = "search=optuna", "hydra.sweeper.n_trials=1", "hydra.sweep.dir=s"
    cli("-cd", "mine", "-m", *TINY, "model=ours", "stopping=none", *search)
    assert result_in("s/0")["config"]["model"]["bias"] is False


def test_what_differs_between_rows_is_stated_in_every_format(cli):
    graph = save_graph(nodes=30, edge_weights=[0.5, 2.0])
    write({"preset/gat/npz": GLOBAL + "dataset: {normalize: row}"})
    words = "-cd", "mine", "-m", *graph, "trainer.epochs=2", "workers=1"
    cli(*words, "model=gcn,gat", "hydra.sweep.dir=s")
    record = result_in("s/1") | {"model": "<b>&%"}
    Path("s/1/result.json").write_text(json.dumps(record))

    def notes(name):
        return (
            "Preprocessing differs on g: dataset.normalize=none for gcn; dataset.normalize=row "
            f"for {name}.",
            f"The edge weights of g are ignored by {name}.",
        )

    views = [
        (cli("report", "s"), "<b>&%"),
        (pandas.read_csv("s/table.csv").notes[0], "<b>&%"),
        (Path("s/table.md").read_text("utf-8"), r"\<b\>\&%"),
        (Path("s/table.tex").read_text("utf-8"), r"\textless{}b\textgreater{}\&\%"),
        (Path("s/report.html").read_text("utf-8"), html.escape("<b>&%")),
    ]
    for text, name in views:
        assert all(note in text for note in notes(name))
    alike = cli(*words, "model=gcn,sage", "hydra.sweep.dir=t")
    assert "Preprocessing" not in alike and "are ignored by" not in alike


def test_the_command_of_a_run_on_raw_planetoid_features_asks_for_them(cli, real):
    real("Planetoid")
    words = "model=unimp", "dataset=cora", "trainer.epochs=1"
    cli(*words, "dataset.normalize=none", "hydra.run.dir=run")
    Path("run/result.json").write_text(json.dumps(result_in("run") | {"overrides": words}))
    cli("report", "run")
    (command,) = pandas.read_csv("run/table.csv").command
    assert command.split() == ["gnnrun", *words, "dataset.normalize=none"]
