"""Tab completion."""

import os

import pytest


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
