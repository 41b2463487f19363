"""What a search may range over."""

from pathlib import Path

import pytest
from helpers import TINY, result_in

from gnnrun.compose.catalog import Catalog
from gnnrun.errors import GnnrunError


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


@pytest.mark.parametrize("model", sorted(set(Catalog().options("space")) - {"default"}))
def test_each_models_search_space(model, cli, monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    words = [word for word in TINY if model not in ("label_prop", "trees") or "trainer" not in word]
    cli(
        "-m",
        *words,
        f"model={model}",
        "search=optuna",
        "hydra.sweeper.n_trials=2",
        "hydra.sweep.dir=s",
    )
    first, second = result_in("s/0"), result_in("s/1")
    assert first["runs"] and second["runs"] and first["config"] != second["config"]
