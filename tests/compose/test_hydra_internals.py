"""What `compose/hydra_internals.py` assumes about Hydra's private classes and error messages.

Each test checks one assumption. If one fails after an upgrade of Hydra, mend that file.
"""

import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest
from conftest import ROOT
from hydra.types import RunMode
from omegaconf import OmegaConf

from gnnrun.errors import GnnrunError

LOADER = "config_loader_impl.ConfigLoaderImpl"
REPOSITORY = "config_repository.ConfigRepository"
# Each private function that we call or override, and the arguments that we rely on, in order.
SIGNATURES = {
    f"{LOADER}.__init__": "config_search_path",
    f"{LOADER}.load_configuration": "config_name overrides run_mode",
    f"{LOADER}._compose_config_from_defaults_list": "defaults repo",
    f"{REPOSITORY}.__init__": "config_search_path",
    f"{REPOSITORY}.load_config": "config_path",
    f"{REPOSITORY}.config_exists": "config_path",
    "callbacks.Callbacks.__init__": "config",
    "core_plugins.basic_sweeper.BasicSweeper.split_arguments": "overrides max_batch_size",
    "defaults_list.create_defaults_list": (
        "repo config_name overrides_list prepend_hydra skip_missing"
    ),
    "hydra.Hydra.__init__": "task_name config_loader",
    "hydra.Hydra.multirun": "config_name task_function overrides",
    "hydra.Hydra.shell_completion": "config_name overrides",
    "utils.create_config_search_path": "search_path_dir",
}


@pytest.fixture
def internals():
    """Imported late, so that the tests of signatures still say what moved if the import fails."""
    return importlib.import_module("gnnrun.compose.hydra_internals")


@pytest.fixture
def compose(internals):
    """Composes with our configs, and with whatever the test writes into the folder `own`."""
    Path("own").mkdir()
    engine = internals.HydraEngine([Path("own"), ROOT / "configs"])

    def run(*overrides):
        with internals.translated_errors():
            return engine.compose(overrides, RunMode.RUN)

    return run


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_private_function_takes_the_arguments_that_we_give(name):
    function = pkgutil.resolve_name(f"hydra._internal.{name}")
    parameters = [each for each in inspect.signature(function).parameters if each != "self"]
    expected = SIGNATURES[name].split()
    assert parameters[: len(expected)] == expected


def test_a_folder_that_is_prepended_is_searched_first(compose):
    write("own/optimizer/adam.yaml", "name: mine")
    assert compose().optimizer.name == "mine"


def test_hydra_merges_the_files_through_the_method_that_we_override(compose):
    assert "_replaced" in compose()


def test_a_defaults_entry_gives_its_path_package_and_parent(internals, compose, monkeypatch):
    listed = []

    def record(files, _):
        listed.extend(files)
        return files, []

    monkeypatch.setattr(internals.layering, "arrange", record)
    compose("model=gat")
    models = [
        (file.path, file.package, file.is_chosen) for file in listed if file.folder == "model"
    ]
    assert models == [("model/_skeleton", "model", False), ("model/gat", "model", True)]


def test_the_repository_lists_a_files_bases_and_the_options_that_it_names(
    internals, compose, monkeypatch
):
    sources = []

    def record(files, source):
        sources.append(source)
        return files, []

    monkeypatch.setattr(internals.layering, "arrange", record)
    compose()
    (source,) = sources
    assert source.exists("model/gat") and not source.exists("model/absent")
    assert source.content("model/gat").name == "gat"
    bases = [file.path for file in source.with_bases("model/gat")]
    assert bases == ["model/_skeleton", "model/gat"]
    assert source.options_named_in("gnnrun")["optimizer"] == "optimizer/adam"


def test_hydra_reads_files_through_our_repository_and_so_only_once(compose):
    write("own/optimizer/adam.yaml", "name: first")
    compose()
    write("own/optimizer/adam.yaml", "name: second")
    assert compose().optimizer.name == "first"


def test_one_jobs_overrides_do_not_reach_the_next(compose):
    before = OmegaConf.to_container(compose("model=gat"))
    compose("model=gat", "dataset=cora", "model.heads=2", "trainer.epochs=1", "hydra.run.dir=x")
    assert OmegaConf.to_container(compose("model=gat")) == before


def test_a_search_path_holds_for_one_job_only(compose):
    for folder in ("first", "second"):
        write(f"{folder}/optimizer/extra.yaml", f"name: {folder}")
        search_path = f"hydra.searchpath=['file://{folder}']"
        assert compose("optimizer=extra", search_path).optimizer.name == folder
    with pytest.raises(GnnrunError, match="optimizer/extra"):
        compose("optimizer=extra")


def test_a_grid_is_one_batch_in_which_the_last_key_varies_fastest(internals):
    engine = internals.HydraEngine([ROOT / "configs"])
    assert internals.grid_of(engine.parse(["a=1,2", "b=x,y"])) == [
        ["a=1", "b=x"],
        ["a=1", "b=y"],
        ["a=2", "b=x"],
        ["a=2", "b=y"],
    ]


@pytest.mark.parametrize(
    ("role", "plugin"), [("sweeper", "search=optuna"), ("launcher", "cluster=joblib")]
)
def test_only_the_basic_sweeper_and_launcher_are_internal(role, plugin, internals, compose):
    assert not internals.is_plugin(compose(), role)
    assert internals.is_plugin(compose(plugin), role)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("hydra/sweeper=optuna_absent", "search=optuna chooses the sweeper"),
        ("search=optuna hydra.sweeper.storage=a", "search=optuna chooses the sweeper"),
        ("hydra/launcher=joblib_absent", "pip install hydra-joblib-launcher"),
        ("++seed=(3", "Cannot read seed=(3."),
        ("++seed=1,2", "seed=1,2 has several values. Add -m"),
        ("experiment=headless", "The recipe must start with the line"),
        ("hydra.sweeper.n_trials=3", "Settings of hydra.sweeper have no effect"),
        ("hydra.launcher.timeout_min=3", "Settings of hydra.launcher have no effect"),
        ("model=broken", "A config file is not valid YAML"),
    ],
)
def test_an_error_is_recognised_by_its_wording(overrides, message, compose):
    write("own/experiment/headless.yaml", "defaults:\n  - override /model: gat")
    write("own/model/broken.yaml", "name: [")
    with pytest.raises(GnnrunError) as caught:
        compose(*overrides.split())
    assert message in str(caught.value), f"Hydra now says: {caught.value.__cause__}"


def test_a_missing_interpolation_is_recognised_by_its_wording(internals, compose):
    write("own/experiment/cora_only.yaml", "# @package _global_\nseed: ${recipe.pubmed.seed}")
    config = compose("experiment=cora_only")
    with pytest.raises(GnnrunError) as caught, internals.translated_errors():
        config.get("seed")
    message = "no settings for dataset pubmed"
    assert message in str(caught.value), f"OmegaConf now says: {caught.value.__cause__}"


def test_the_error_for_a_missing_option_names_its_file(compose):
    with pytest.raises(GnnrunError) as caught:
        compose("model=absent")
    assert caught.value.__cause__.missing_cfg_file == "model/absent"
