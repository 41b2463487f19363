"""`dataset.text`, with a tiny sentence model that is made here, so that nothing is downloaded."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
import torch
from helpers import CSV, load, numbers, result_in

from gnnrun.errors import GnnrunError

WORDS = {topic: [f"{topic}{letter}" for letter in "abcdefgh"] for topic in ("cat", "dog", "fish")}
WIDTH = 16
EMBEDDED = (*CSV, "dataset.text=tiny")
QUICK = ("model=mlp", "trainer.epochs=30", "runs=2", "hydra.run.dir=run")


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    words = [word for each in WORDS.values() for word in each]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2}
    plain, folder = tmp_path_factory.mktemp("bert"), tmp_path_factory.mktemp("model")
    torch.manual_seed(0)
    network = BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes))
    network.save_pretrained(plain)
    BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(plain)
    SentenceTransformer(str(plain), device="cpu").save(str(folder), create_model_card=False)
    return folder


@pytest.fixture(autouse=True)
def embedded(model_folder, sandbox, monkeypatch):
    """The texts that reach the model, which is in the folder `tiny`."""
    from sentence_transformers import SentenceTransformer

    shutil.copytree(model_folder, "tiny")
    monkeypatch.setenv("GNNRUN_CACHE", str(Path("cache").absolute()))
    save(posts(0, 200))
    texts, encode = [], SentenceTransformer.encode

    def recording(self, batch, **options):
        texts.extend(batch)
        return encode(self, batch, **options)

    monkeypatch.setattr(SentenceTransformer, "encode", recording)
    return texts


def posts(first, count, topics=("cat", "dog")):
    rng = np.random.default_rng(first)
    topic = np.resize(topics, count)
    texts = [" ".join(rng.choice(WORDS[each], 8)) for each in topic]
    return pandas.DataFrame({"id": range(first, first + count), "topic": topic, "post": texts})


def save(frame):
    frame.to_csv("n.csv", index=False)
    pandas.DataFrame({"source": frame.id[2:], "target": frame.id[2:] - 2}).to_csv("e.csv")


def test_rows_are_the_models_vectors_with_gaps_flagged():
    from sentence_transformers import SentenceTransformer

    frame = posts(0, 200)
    frame.loc[7, "post"] = ""
    save(frame)
    features = load(*EMBEDDED).features
    assert features[7].tolist() == [0] * WIDTH + [1]
    vectors = SentenceTransformer("tiny", device="cpu").encode(frame.post.drop(7).tolist())
    centred, ours = vectors - vectors.mean(axis=0), np.delete(features, 7, axis=0)[:, :WIDTH]
    assert ours / np.linalg.norm(ours) == pytest.approx(centred / np.linalg.norm(centred), abs=1e-5)


def test_each_text_is_embedded_once_unless_the_cache_is_damaged(embedded):
    load(*EMBEDDED)
    save(pandas.concat([posts(0, 200), posts(200, 10)]))
    grown = load(*EMBEDDED)
    assert len(embedded) == 210
    for path in Path("cache").glob("text-*/*.npz"):
        path.write_bytes(path.read_bytes()[:-40])
    Path("n.csv").touch()
    assert load(*EMBEDDED).features == pytest.approx(grown.features, abs=1e-4)
    assert len(embedded) == 420


def test_a_run_resumes_and_predicts_for_new_nodes_from_anywhere(cli, embedded, monkeypatch):
    cli(*EMBEDDED, *QUICK)
    assert result_in("run")["summary"]["val_acc"]["mean"] > 0.9
    before = numbers("run")
    for folder in ("cache", "run/seed-1"):
        shutil.rmtree(folder)
    Path("run/result.json").unlink()
    monkeypatch.chdir("run")
    cli("resume", ".", "--trust-code")
    assert numbers(".") == before

    embedded.clear()
    new = posts(200, 100)
    new.to_csv("new.csv", index=False)
    predict = ("predict", ".", "new_nodes=new.csv", "out=p.csv", "--trust-code")
    assert "shift" not in cli(*predict)
    assert sorted(embedded) == sorted(new.post)
    assert np.mean(pandas.read_csv("p.csv").predicted[200:].to_numpy() == new.topic) > 0.9
    for shifted in (posts(200, 100, ["fish"]), new.assign(post="")):
        shifted.to_csv("new.csv", index=False)
        with pytest.raises(GnnrunError, match="post has a shift"):
            cli(*predict)


def test_the_fingerprint_follows_the_texts_and_not_the_rounding(monkeypatch):
    from sentence_transformers import SentenceTransformer

    first, encode = load(*EMBEDDED), SentenceTransformer.encode
    shutil.rmtree("cache")
    monkeypatch.setattr(SentenceTransformer, "encode", lambda *a, **k: encode(*a, **k) * 1.00001)
    second = load(*EMBEDDED)
    assert not np.array_equal(first.features, second.features)
    assert first.fingerprint == second.fingerprint
    save(posts(0, 200).assign(post=posts(1, 200).post))
    assert load(*EMBEDDED).fingerprint != first.fingerprint


def test_a_stored_run_loads_no_strangers_model_and_no_changed_one(cli, embedded):
    cli(*EMBEDDED, *QUICK)
    shutil.rmtree("cache")
    for command in ("predict", "resume"):
        with pytest.raises(GnnrunError, match=r"the sentence model .*--trust-code"):
            cli(command, "run")
    settings = Path("tiny/config.json")
    settings.write_text(settings.read_text().replace('"gelu"', '"relu"'))
    with pytest.raises(GnnrunError, match="tiny have changed since this run was trained"):
        cli("predict", "run", "--trust-code")
    assert len(embedded) == 200


def test_a_run_gets_the_published_revision_that_it_was_trained_with(cli, monkeypatch):
    published = ["first"]

    def download(name, revision, **_):
        return str(Path("hub", revision or published[-1]).absolute())

    def commits(name):
        return [SimpleNamespace(commit_id=each) for each in published]

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.list_repo_commits", commits)
    for revision in ("first", "second"):
        shutil.copytree("tiny", f"hub/{revision}")
    settings = Path("hub/second/config.json")
    settings.write_text(settings.read_text().replace('"gelu"', '"relu"'))
    cli(*CSV, "dataset.text=sentence-transformers/tiny", *QUICK)
    cli("predict", "run", "out=before.csv")
    published.append("second")
    shutil.rmtree("cache")
    cli("predict", "run", "out=after.csv")
    assert Path("after.csv").read_text() == Path("before.csv").read_text()
    published.remove("first")
    shutil.rmtree("cache")
    with pytest.raises(GnnrunError, match="no published revision first"):
        cli("predict", "run")


def test_a_models_own_code_is_never_run():
    Path("tiny/custom.py").write_text("open('ran', 'w').close()\nclass Pooling: ...\n")
    modules = json.loads(Path("tiny/modules.json").read_text())
    modules[-1]["type"] = "custom.Pooling"
    Path("tiny/modules.json").write_text(json.dumps(modules))
    with pytest.raises(GnnrunError, match="needs no code of its own"):
        load(*EMBEDDED)
    assert not Path("ran").exists()


def test_single_words_are_embedded_only_if_they_are_kept():
    save(posts(0, 200).assign(post=[f"name{number}" for number in range(200)]))
    with pytest.raises(GnnrunError, match="no column of free text"):
        load(*EMBEDDED)
    assert load(*EMBEDDED, "dataset.keep=[post]").codebook["columns"][0]["kind"] == "embedding"


def test_a_missing_model_or_extra_gets_one_message(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(GnnrunError, match="Check the name and the network"):
        load(*CSV, "dataset.text=nobody/no-such-model")
    with pytest.raises(GnnrunError, match="absent is not a folder"):
        load(*CSV, "dataset.text=./absent")
    Path("tiny/model.safetensors").rename("tiny/pytorch_model.bin")
    with pytest.raises(GnnrunError, match="no safetensors weights"):
        load(*EMBEDDED)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(GnnrunError, match="pip install"):
        load(*EMBEDDED)
