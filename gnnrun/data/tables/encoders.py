"""One column's values -> features. What is fitted is plain data, stored with the model.

A column's values are numbers or vectors, with NaN for a gap, or a `Column` of text.
"""

import re
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from gnnrun.data import scaling, shift
from gnnrun.data.graph import Matrix, spread_rows
from gnnrun.data.tables import lists
from gnnrun.data.tables.column import UNKNOWN, Column, folded, look_up, resaved, without_floats

Encoder = dict[str, Any]  # A column's `name`, its `kind`, and what was fitted to it.
Values: TypeAlias = np.ndarray | Column
MOST_CATEGORIES, MOST_WORDS, FEW_VALUES = 1000, 5000, 20
EMBEDDING_LENGTH = 4  # The typical length of a row of embedded text.
WORD = re.compile(r"\w\w+")  # As scikit-learn finds them.
LEFT_OUT = {
    "constant": "left out (empty or constant)",
    "id": "left out (id-like)",
    "leak": "left out (it gives the label away, and the nodes to predict lack it)",
}


def fit_number(values: np.ndarray) -> Encoder:
    present = values[~np.isnan(values)]
    gaps = len(present) < len(values)
    if len(present) == 0 or (present.min() == present.max() and not gaps):
        return {"kind": "constant"}
    are_whole = not (present % 1).any()
    few = are_whole and 2 < len(np.unique(present)) <= min(FEW_VALUES, len(present) / 5)
    return {"kind": "number", **scaling.fit_scaling(present), "gaps": gaps, "few": few}


def fit_vector(vectors: np.ndarray, scale: bool) -> Encoder:
    is_gap = np.isnan(vectors[:, 0])
    scalings = scaling.fit_matrix(vectors[~is_gap]) if scale else []
    width, gaps = vectors.shape[1], bool(is_gap.any())
    return {"kind": "vector", "width": width, "scalings": scalings, "gaps": gaps}


def fit_set(column: Column) -> Encoder:
    counts: Counter[str] = Counter()
    for members, count in zip(_members(column), column.counts.tolist(), strict=True):
        counts.update(dict.fromkeys(members, count))
    if not counts:
        return {"kind": "constant"}
    return {"kind": "set", "values": _ranked(counts)[:MOST_WORDS]}


def fit_text(column: Column, categorical: bool, embeds: bool = False) -> Encoder:
    """Categories or, where most cells are phrases that do not recur, words. If a sentence model
    `embeds` such phrases, the caller fits their encoder."""
    column = column.merged([folded(value) for value in without_floats(column.values)])
    counts = Counter(dict(zip(column.values, column.counts.tolist(), strict=True)))
    if len(counts) == 1:
        return {"kind": "constant"}
    del counts[""]
    ranked = _ranked(counts)
    if categorical or len(counts) <= min(FEW_VALUES, counts.total() / 2):
        return {"kind": "category", "values": ranked[:MOST_CATEGORIES], "merges": False}
    common = [value for value in ranked if counts[value] > 1][:MOST_CATEGORIES]
    covered = sum(counts[value] for value in common) / counts.total()
    wordy = np.mean([len(value.split()) for value in ranked[:10_000]]) >= 2
    if wordy and covered < 0.9 and embeds and column.filled:
        return {"kind": "embedding"}
    if wordy and covered < 0.9 and (words := _fit_words(column)):
        return words
    if not common:  # Each cell names its node, and says nothing of any other.
        return {"kind": "id"}
    values = ranked if len(ranked) <= FEW_VALUES else common
    return {"kind": "category", "values": values, "merges": False}


def _ranked(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda value: (-counts[value], value.lstrip("0"), value))


def _fit_words(column: Column) -> Encoder | None:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = np.array([resaved(value) for value in column.values], object)[column.codes]
    try:
        vectorizer = TfidfVectorizer(min_df=2, max_features=MOST_WORDS).fit(texts)
    except ValueError:  # No word occurs twice.
        return None
    words = vectorizer.get_feature_names_out().tolist()
    return {"kind": "text", "words": words, "idf": vectorizer.idf_.tolist()}


def encode(encoder: Encoder, values: Values) -> tuple[Matrix, shift.Measures]:
    """The column's features, and the measures by which a shift in it would show."""
    if isinstance(values, Column):
        rows, items, order = _TEXT_ENCODINGS[encoder["kind"]](encoder, values)
        block = rows[values.codes]
        return block, shift.measure_vocabulary(block, items[values.codes], order)
    if encoder["kind"] == "embedding":
        return _centred(encoder, values)
    if encoder["kind"] == "vector":
        is_gap = np.isnan(values[:, 0])
        features = scaling.scaled_matrix(encoder["scalings"], values)
        measures = shift.measure_matrix(values[~is_gap])
        measures["empty cells"] = shift.measure_numbers(values[:, 0])["empty cells"]
    else:
        is_gap = np.isnan(values)
        features = scaling.scaled(encoder, values)[:, None]
        measures = shift.measure_numbers(values)
    flags = [is_gap[:, None]] if encoder["gaps"] else []
    return np.hstack([np.nan_to_num(features), *flags], dtype=np.float32), measures


def _centred(encoder: Encoder, vectors: np.ndarray) -> tuple[Matrix, shift.Measures]:
    """The vectors in a size that is the same for every sentence model. All positions get the same
    factor, which keeps the proportions of the distances between texts."""
    is_gap, width = np.isnan(vectors[:, 0]), vectors.shape[1]
    block = np.empty((len(vectors), width + encoder["gaps"]), np.float32)
    features = block[:, :width]
    np.subtract(vectors, np.array(encoder["centre"], np.float32), out=features)
    features *= EMBEDDING_LENGTH / encoder["spread"]
    features[is_gap] = 0
    block[:, width:] = is_gap[:, None]
    filled = np.flatnonzero(~is_gap)
    sample = features[filled[spread_rows(len(filled), shift.MOST_ROWS)]]
    measures = shift.measure_embeddings(sample)
    measures["empty cells"] = shift.measure_numbers(vectors[:, 0])["empty cells"]
    return block, measures


# For each distinct value, its features and how many items it has; and the features by frequency.
_Encoded: TypeAlias = tuple[sparse.csr_array, np.ndarray, np.ndarray]


def _one_hot(encoder: Encoder, column: Column) -> _Encoded:
    places = look_up(column.values, encoder["values"], encoder["merges"])
    known = np.flatnonzero(places != UNKNOWN)  # A gap, or a rare or new value, is all zeros.
    shape = (len(places), len(encoder["values"]))
    rows = sparse.csr_array((np.ones(len(known)), (known, places[known])), shape)
    return rows, column.test(bool), np.arange(shape[1])


def _many_hot(encoder: Encoder, column: Column) -> _Encoded:
    place_of = {value: place for place, value in enumerate(encoder["values"])}
    members = _members(column)
    known = [[place_of[item] for item in each if item in place_of] for each in members]
    starts = np.cumsum([0, *map(len, known)])
    places = np.array([place for each in known for place in sorted(each)], np.int32)
    rows = sparse.csr_array((np.ones(len(places)), places, starts), (len(known), len(place_of)))
    return rows, np.array([len(each) for each in members]), np.arange(len(place_of))


def _members(column: Column) -> list[list[str]]:
    pairs = zip(column.values, column.is_gap, strict=True)
    return [[] if gap else lists.items(value) for value, gap in pairs]


def _tf_idf(encoder: Encoder, column: Column) -> _Encoded:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(vocabulary=encoder["words"])
    vectorizer.idf_ = np.array(encoder["idf"])
    texts = [resaved(value) for value in column.values]
    items = np.array([len(set(WORD.findall(text.lower()))) for text in texts])
    order = np.argsort(encoder["idf"], kind="stable")
    return sparse.csr_array(vectorizer.transform(texts)), items, order


_TEXT_ENCODINGS = {"category": _one_hot, "set": _many_hot, "text": _tf_idf}


def treatment(encoder: Encoder) -> str:
    kind = encoder["kind"]
    gaps = ", gaps filled and flagged" if encoder.get("gaps") else ""
    if kind == "number":
        how = "scaled by rank, for its far values" if "knots" in encoder else "scaled"
        hint = " (if they are codes, name them in dataset.categorical)" if encoder["few"] else ""
        return f"numeric, {how}{gaps}{hint}"
    if kind == "vector":
        return f"vectors of {scaling.matrix_treatment(encoder['scalings'], encoder['width'])}{gaps}"
    if kind == "embedding":
        return f"text, embedded in {len(encoder['centre']):,} dimensions{gaps}"
    if kind == "category":
        return f"{len(encoder['values']):,} categories"
    if kind == "set":
        return f"sets of {len(encoder['values']):,} items"
    return LEFT_OUT.get(kind) or f"text, {len(encoder['words']):,} words by TF-IDF"
