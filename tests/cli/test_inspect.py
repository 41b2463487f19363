"""`gnnrun inspect`."""


def test_inspect(real, cli):
    real("Planetoid")
    lines = [" ".join(line.split()) for line in cli("inspect", "dataset=citeseer").splitlines()]
    assert {"nodes 3,327", "isolated nodes 48", "unlabelled nodes 15"} <= set(lines)
    assert "split public: 120 training, 500 validation, 1,000 test" in lines
    assert any(line.startswith("homophily 0.7") for line in lines)
    assert "demo (generated)" in cli("inspect")
