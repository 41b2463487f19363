"""Which of the defaults, a preset, a recipe and the command line sets a value."""

from pathlib import Path

import pytest
from helpers import configure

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


def test_a_recipe_without_its_header_is_refused(cli):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/own.yaml").write_text("model: {hidden: 7}")
    with pytest.raises(GnnrunError, match="# @package _global_"):
        cli("-cd", "mine", "experiment=own")
