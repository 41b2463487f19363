"""Settings pass validation, and come back the same from storage."""

import pytest
import yaml
from helpers import configure

from gnnrun.compose.catalog import Catalog
from gnnrun.config.validation import parse_config, to_settings


@pytest.mark.parametrize("preset", Catalog().options("preset"))
def test_every_preset_is_valid_and_survives_storing(preset):
    model, dataset = preset.split("/")
    config = configure(f"model={model}", f"dataset={dataset}")
    assert parse_config(yaml.safe_load(yaml.safe_dump(to_settings(config)))) == config
