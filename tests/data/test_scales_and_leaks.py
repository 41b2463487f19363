"""Numbers of any size, and ways in which labels could reach the test score."""

import numpy as np
import pandas
import pytest
from helpers import TINY, configure, dense, load, result_in, save_graph, tables
from scipy import sparse

from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError

N = 600
LABELS = np.arange(N) % 3
EDGE = "source,target\n1,2\n"


def from_frame(*overrides, labels=LABELS, **columns):
    frame = pandas.DataFrame({"id": range(N), "topic": labels, **columns})
    return tables(frame.to_csv(index=False), EDGE, *overrides)


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=N)


def splits_of(graph, *overrides, seeds=5):
    return [draw_split(graph, configure(*overrides).split, seed) for seed in range(seeds)]


SPOILT = {
    "an outlier": lambda x: np.where(np.arange(N) == 0, 1e7, x),
    "outliers on both sides": lambda x: np.where(np.arange(N) < 6, 1e9 * np.sign(x), x),
    "a sentinel": lambda x: np.where(np.arange(N) < 100, -999, x),
    "mostly a sentinel": lambda x: np.where(np.arange(N) < 350, 99999, x),
    "a long tail": lambda x: np.exp(4 * x),
    "mostly zero, with an outlier": lambda x: np.r_[1e8, np.zeros(349), x[350:] + 5],
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
@pytest.mark.parametrize("source", ["table", "dense", "sparse"])
def test_far_values_do_not_erase_a_feature(spoil, source):
    x = noise()
    if source == "table":
        features = from_frame(x=spoil(x)).features
    else:
        np.save("dense.npy", spoil(x)[:, None])
        sparse.save_npz("sparse.npz", sparse.csr_array(spoil(x)[:, None]))
        name = "dense.npy" if source == "dense" else "sparse.npz"
        features = from_frame(f"dataset.features={name}").features
    ordinary = dense(features)[350:, 0]
    assert np.corrcoef(ordinary, x[350:])[0, 1] > 0.95
    assert ordinary.std() > 0.25 and abs(dense(features)).max() < 5


def test_a_matrix_of_tiny_values_is_scaled():
    x = 0.001 * np.c_[noise(0), noise(1)]
    assert load(*save_graph(N, node_features=x)).features.std() == pytest.approx(1)


def test_a_matrix_of_uneven_columns_trains_properly(cli):
    rng = np.random.default_rng(0)
    flags = (np.eye(3)[LABELS] + rng.random((N, 3)) > 0.9).astype(float)
    x = np.c_[flags, rng.lognormal(10, 2, N), 2000 + rng.integers(20, size=N)]
    words = save_graph(N, node_features=x, node_labels=LABELS)
    assert (load(*words).features[:, :3] == flags).all()
    assert (load(*words, "dataset.scale=false").features == x.astype(np.float32)).all()
    cli(*words, "hydra.run.dir=run")
    assert result_in("run")["runs"][0]["test_acc"] > 0.8


@pytest.mark.parametrize("name", ["Coauthor/CS/raw/ms_academic_cs", "own/npz/tolokers"])
def test_published_matrices_are_left_as_they_are(name, real):
    words = "dataset=npz", f"dataset.path={real(f'{name}.npz')}"
    assert load(*words).fingerprint == load(*words, "dataset.scale=false").fingerprint


def test_the_unit_of_the_weights_changes_nothing():
    weights = np.random.default_rng(0).lognormal(size=11)
    edges = np.c_[np.arange(11), np.arange(1, 12)]
    nodes = "id,topic\n" + "".join(f"{i},{i % 2}\n" for i in range(12))
    found = []
    for unit in (1, 1e-50, 3600):
        found.append(load(*save_graph(edges=edges, edge_weights=weights * unit)).adjacency)
        frame = pandas.DataFrame(edges, columns=["source", "target"]).assign(weight=weights * unit)
        found.append(tables(nodes, frame.to_csv(index=False), "dataset.undirected=true").adjacency)
    assert all((each != found[0]).nnz == 0 for each in found)


def test_the_default_split_holds_one_test_set():
    graph = load(*TINY)
    splits = splits_of(graph)
    assert len({tuple(split.test) for split in splits}) == 1
    assert len({tuple(split.val) for split in splits}) == 5
    papers = splits_of(graph, "split=ratio", "split.stratified=true")
    assert len({tuple(split.test) for split in papers}) == 5
    for split in splits:
        for part in ("train", "val", "test"):
            ours, theirs = (graph.labels[getattr(each, part)] for each in (split, papers[0]))
            assert (np.bincount(ours) == np.bincount(theirs)).all()
    fingerprints = [split.fingerprint for split in splits_of(graph, "split.redraw_test=true")]
    assert fingerprints == [split.fingerprint for split in papers]
    assert {each.fingerprint for each in splits_of(graph, "split.fixed=true")} == {fingerprints[0]}
    assert set(splits_of(graph, "split.seed=1")[0].test) != set(splits[0].test)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_copies_fall_on_one_side(is_sparse):
    rng = np.random.default_rng(0)
    rows = rng.random((200, 300)) < 0.03 if is_sparse else rng.normal(size=(200, 4))
    original = rng.permutation(N) % 200
    graph = load(*save_graph(N, node_features=rows[original], node_labels=original % 3))
    splits = splits_of(graph)
    for split in splits:
        train, val, test = (set(original[part]) for part in (split.train, split.val, split.test))
        assert len(train) + len(val) + len(test) == 200
        assert abs(len(split.test) - 120) < 10 and (split.test == splits[0].test).all()


def test_the_common_rows_of_low_cardinality_data_are_not_copies():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(list("pqrstu"), N) for name in "abc"}
    assert from_frame(**columns).originals is None
    team = rng.integers(20, size=N)  # Columns that all follow from one.
    assert from_frame(**{f"x{i}": noise(i)[team] for i in range(6)}).originals is None


def test_copied_rows_are_no_leaking_column():
    original = np.arange(N) % 100
    columns = {f"x{i}": noise(i)[original] for i in range(4)}
    assert from_frame(labels=original % 3, **columns).num_features == 4


WANTED = np.arange(N) >= 500
PARTLY_LABELLED = np.where(WANTED, "", LABELS.astype(str))
COPIES = {
    "code": LABELS + 10,
    "name": np.array(["ant", "bee", "cow"])[LABELS],
    "score": LABELS + 0.1 * noise(),
    "with slips": np.where(np.arange(N) % 100 == 0, 11, LABELS + 10),
    "one class": (LABELS == 2).astype(int),
    "mostly filled": np.where(np.arange(N) % 7 == 0, "", LABELS.astype(str)),
    "filled for one class": np.where(LABELS == 1, np.array([*"pqrs"])[np.arange(N) % 4], ""),
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("placeholder", ["", "0", "-99", "TBD"])
def test_a_copy_of_the_label_that_the_nodes_to_predict_lack_is_left_out(copy, placeholder):
    cells = np.where(WANTED, placeholder, copy.astype(str))
    graph = from_frame(labels=PARTLY_LABELLED, x=noise(1), copy=cells)
    assert graph.num_features == 1
    assert any(note.startswith("copy: left out (it gives the label away") for note in graph.notes)


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_telling_column_is_used_if_filled_and_otherwise_asked_about(copy):
    graph = from_frame(labels=PARTLY_LABELLED, x=noise(1), copy=copy)
    assert graph.num_features > 1
    assert any(note.startswith("copy: all but determines the label") for note in graph.notes)
    with pytest.raises(GnnrunError, match=r"dataset.ignore=\[copy\].*dataset.keep=\[copy\]"):
        from_frame(x=noise(1), copy=copy)
    assert from_frame("dataset.keep=[copy]", x=noise(1), copy=copy).num_features > 1


def test_a_copy_of_a_rare_class_and_a_half_empty_placeholder():
    rare = (np.arange(N) % 20 == 0).astype(int).astype(str)
    labels = np.where(WANTED, "", rare)
    assert from_frame(labels=labels, x=noise(), copy=labels).num_features == 1
    cells = np.where(WANTED, np.array(["0", ""])[np.arange(N) % 4 // 3], PARTLY_LABELLED)
    assert from_frame(labels=PARTLY_LABELLED, x=noise(), copy=cells).num_features == 1


def test_a_good_feature_is_no_leak_and_test_labels_are_not_consulted():
    assert from_frame(x=LABELS + 0.4 * noise()).num_features == 1
    split = np.where(np.arange(N) < 12, "train", "test")
    assert from_frame(copy=LABELS, split=split).num_features == 1


def test_a_class_that_training_lacks_does_not_choose_the_epoch(cli):
    labels = np.where((np.arange(N) >= 400) & (np.arange(N) < 403), 3, LABELS)
    x = np.eye(3)[LABELS] + 0.3 * np.random.default_rng(0).normal(size=(N, 3))
    parts = {"train_idx": range(400), "val_idx": range(400, 500), "test_idx": range(500, N)}
    words = save_graph(N, node_features=x, node_labels=labels, **parts)
    cli(*words, "trainer.class_weights=true", "trainer.epochs=40", "hydra.run.dir=run")
    assert result_in("run")["runs"][0]["best_epoch"] > 20
