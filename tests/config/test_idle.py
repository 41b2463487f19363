"""A setting is said to have no effect only if it has none."""

import pytest
from helpers import TINY, configure, numbers

from gnnrun.config.idle import idle_notes

VALUES = "hidden=16 dropout=0.1 norm=layer residual=linear activation=relu heads=2 output_heads=2"


@pytest.mark.parametrize(
    ("model", "idle"),
    [
        ("gatv2 model.layers=1", "hidden dropout norm residual activation heads"),
        ("gat model.head=true", "output_heads"),
        ("gat model.layers=1 model.pre_linear=true", "norm residual activation heads"),
        ("gat model.layers=1 model.original=true", "hidden norm residual activation heads"),
        ("gin model.layers=1", "dropout norm residual"),
    ],
)
def test_the_settings_that_get_a_note_change_no_number(model, idle, cli):
    words = [*TINY, *f"model={model}".split()]
    given = {word.partition("=")[0]: f"model.{word}" for word in VALUES.split()}
    notes = idle_notes(configure(*words), list(given.values()), has_own_split=False)
    assert [note.split()[0] for note in notes] == [f"model.{name}" for name in idle.split()]

    cli(*words, "hydra.run.dir=without")
    output = cli(*words, *(given[name] for name in idle.split()), "hydra.run.dir=with")
    assert output.count("has no effect") == len(notes)
    assert numbers("with")["seed-0/history.csv"] == numbers("without")["seed-0/history.csv"]


def test_test_nodes_cannot_be_redrawn_from_a_stored_split():
    words = ["split.redraw_test=true"]
    assert idle_notes(configure(*words), words, has_own_split=True)
    assert not idle_notes(configure(*words), words, has_own_split=False)
