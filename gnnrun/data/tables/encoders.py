"""One column's values -> features. What is fitted is plain data, stored with the model.

Values are floats, with NaN for a gap, or text objects, with "" for a gap.
"""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Matrix
from gnnrun.data.tables.nodes import looks_like_id

Encoder = dict[str, Any]  # A column's `name`, its `kind`, and what was fitted to it.
MOST_CATEGORIES, MOST_WORDS, FEW_VALUES = 1000, 5000, 20
FAR = 6  # In standard deviations.
LEFT_OUT = {"constant": "left out (empty or constant)", "id": "left out (id-like)"}


def fit(name: str, values: np.ndarray, categorical: bool) -> Encoder:
    is_text = values.dtype == object
    fitted = _fit_text(values, categorical) if is_text else _fit_number(name, values)
    return {"name": name, **fitted}


def apply(encoder: Encoder, values: np.ndarray) -> Matrix:
    if encoder["kind"] == "number":
        scaled = np.nan_to_num((values - encoder["centre"]) / encoder["scale"])
        columns = [scaled, np.isnan(values)] if encoder["gaps"] else [scaled]
        return np.stack(columns, axis=1, dtype=np.float32)
    if encoder["kind"] == "category":
        code_of = {value: code for code, value in enumerate(encoder["values"])}
        codes = np.array([code_of.get(value, -1) for value in values])
        rows = np.flatnonzero(codes >= 0)  # A gap, or a rare or new value, is all zeros.
        shape = (len(values), len(code_of))
        return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape)
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(vocabulary=encoder["words"])
    vectorizer.idf_ = np.array(encoder["idf"])
    return sparse.csr_array(vectorizer.transform(values))


def treatment(encoder: Encoder) -> str:
    if encoder["kind"] == "number":
        return "numeric, scaled, gaps filled and flagged" if encoder["gaps"] else "numeric, scaled"
    if encoder["kind"] == "category":
        return f"{len(encoder['values']):,} categories"
    return LEFT_OUT.get(encoder["kind"]) or f"text, {len(encoder['words']):,} words by TF-IDF"


def surprises(encoder: Encoder, values: np.ndarray) -> list[str]:
    """Notes on new values, where over a tenth are unlike those that were fitted."""
    if encoder["kind"] == "number":
        far = np.abs(values - encoder["centre"]) > FAR * encoder["scale"]
        found = {"far outside the training range": far, "empty": np.isnan(values)}
    elif encoder["kind"] == "category":
        known = set(encoder["values"])
        unknown = np.array([value not in known for value in values])
        found = {"empty or unknown to the model": unknown}
    else:
        found = {"empty": values == ""}
    return [
        f"{encoder['name']}: {cells.sum():,} of {len(values):,} values are {what}"
        for what, cells in found.items()
        if cells.mean() > 0.1
    ]


def _fit_number(name: str, values: np.ndarray) -> Encoder:
    present = values[~np.isnan(values)]
    gaps = len(present) < len(values)
    if len(present) == 0 or (present.min() == present.max() and not gaps):
        return {"kind": "constant"}
    counts_rows = present.max() - present.min() == len(values) - 1 > FEW_VALUES
    if (counts_rows or looks_like_id(name)) and len(np.unique(present)) == len(values):
        return {"kind": "id"}  # In a file sorted by class, a row number would give the label away.
    if np.count_nonzero(present) < len(present) / 2:  # Counts and flags keep their zeros.
        centre, scale = 0.0, float(abs(present).max())
    else:
        centre, scale = float(present.mean()), float(present.std())
    return {"kind": "number", "centre": centre, "scale": scale or 1, "gaps": gaps}


def _fit_text(values: np.ndarray, categorical: bool) -> Encoder:
    counts = Counter(values)
    if len(counts) == 1:
        return {"kind": "constant"}
    filled = len(values) - counts.pop("", 0)
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    if categorical:
        return {"kind": "category", "values": ranked[:MOST_CATEGORIES]}
    common = [value for value in ranked if counts[value] > 1][:MOST_CATEGORIES]
    covered = sum(counts[value] for value in common) / filled
    wordy = np.mean([len(value.split()) for value in ranked[:10_000]]) >= 2
    if len(counts) <= min(FEW_VALUES, filled / 2) or covered >= (0.9 if wordy else 0.5):
        return {"kind": "category", "values": ranked if len(counts) <= FEW_VALUES else common}
    return _fit_words(values) if wordy else {"kind": "id"}


def _fit_words(values: np.ndarray) -> Encoder:
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        vectorizer = TfidfVectorizer(min_df=2, max_features=MOST_WORDS).fit(values)
    except ValueError:  # No word occurs twice.
        return {"kind": "id"}
    words = vectorizer.get_feature_names_out().tolist()
    return {"kind": "text", "words": words, "idf": vectorizer.idf_.tolist()}
