"""What a search may range over."""

from pathlib import Path

import pytest
from helpers import TINY, result_in

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.spaces import Interval, model_space
from gnnrun.errors import GnnrunError
from gnnrun.studies.tuning.trials import Search


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=gcn,mlp", "tunes one model"),
        ("model=gcn,mlp optimizer.lr=interval(0.001,0.1)", "tunes one model"),
        ("model=pyg model._target_=a.Net,b.Net", "tunes one model"),
        ("experiment=kipf2017/gcn,kipf2017/mlp", "tunes one model"),
        ("-cd own experiment=both", "tunes one model"),
        ("dataset.seed=0,1 optimizer.lr=interval(0.001,0.1)", "easiest dataset"),
        ("split=ratio split.train=interval(0.1,0.5)", "easiest dataset"),
        ("optimizer.lr=tag(log,interval(0,1))", "no range to search"),
        ("model.hiden=range(1,9)", "Did you mean model.hidden"),
        ("model.hidden=8,16", "only 2 settings, which 5 trials"),
        ("optimizer=adam,adamw model.layers=range(1,2)", "only 4 settings, which 5 trials"),
    ],
)
def test_a_search_that_would_not_tune_is_refused(words, message, cli):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/both.yaml").write_text(
        "# @package _global_\nhydra: {sweeper: {params: {model: 'gcn,mlp'}}}"
    )
    with pytest.raises(GnnrunError, match=message):
        cli("-m", *TINY, "search=optuna", "hydra.sweeper.n_trials=5", *words.split())
    assert not Path("outputs").exists()


def test_a_search_may_choose_from_lists_that_outnumber_its_trials(cli):
    words = ("search=optuna", "hydra.sweeper.n_trials=2", "model.hidden=4,8", "model.layers=1,2")
    cli("-m", *TINY, *words, "hydra.sweep.dir=s")
    assert result_in("s/1")["config"]["model"]["hidden"] in (4, 8)


def space_of(*words, folders=()):
    composer = Composer(Catalog(folders))
    space = model_space(composer.catalog, composer.compose(words))
    return Search(composer, [*words, *(f"{key}={value}" for key, value in space.items())], seed=0)


@pytest.mark.parametrize("model", sorted(set(Catalog().options("model")) - {"pyg"}))
def test_each_models_space_gives_valid_and_different_settings(model):
    search = space_of(f"model={model}")
    jobs = [search.plan(settings) for settings in search.draw(2)]
    assert [job.invalid for job in jobs] == [None, None] and jobs[0].config != jobs[1].config
    if "residual" in jobs[0].config["model"] and model != "sgc":
        assert {"model.layers", "model.norm", "model.residual"} <= set(search.dimensions)


def test_a_space_leaves_out_what_is_typed_or_of_no_use():
    assert "model.hidden" not in space_of("model.hidden=8").dimensions
    assert "model.layers" not in space_of("sampler=neighbor", "sampler.fanouts=[3,3]").dimensions
    assert not any("patience" in word for word in space_of("stopping=none").fixed)
    stock = space_of("model=pyg", "model._target_=torch_geometric.nn.GIN")
    assert {"model.layers", "model.hidden", "model.dropout"} <= set(stock.dimensions)
    plain = space_of("model=pyg", "model._target_=torch.nn.Linear")
    assert set(plain.dimensions) == {"optimizer.lr", "optimizer.weight_decay"}


def test_a_models_file_adds_to_its_space_and_removes_from_it():
    Path("own/model").mkdir(parents=True)
    Path("own/model/ours.yaml").write_text(
        "defaults: [gcn, _self_]\nspace:\n  model.bias: [true, false]\n  model.norm: null\n"
        "  model.layers: range(2, 7, 2)"
    )
    dimensions = space_of("model=ours", folders=[Path("own")]).dimensions
    assert dimensions["model.bias"] == ["true", "false"] and "model.norm" not in dimensions
    assert dimensions["model.layers"] == Interval(2, 6, 2) and "optimizer.lr" in dimensions
