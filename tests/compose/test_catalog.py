"""The options in our config folder and in a user's."""

from pathlib import Path

import yaml
from helpers import TINY, result_in

from gnnrun.compose.catalog import GROUPS, Catalog, description_of


def test_every_option_has_a_description():
    assert all(
        description_of(path)
        for group in (*GROUPS, "table")
        for path in Catalog().options(group).values()
    )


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
