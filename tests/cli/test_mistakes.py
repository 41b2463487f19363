"""A mistake on the command line gets one message."""

from pathlib import Path

import pytest

from gnnrun.errors import GnnrunError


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
        (
            "model.heads=2",
            "not a setting of model=gcn. Remove it, or choose model=gat or gatv2 or unimp",
        ),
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
