"""One column's values -> features. What is fitted is plain data, stored with the model.

Values are floats, with NaN for a gap, or text objects, with "" for a gap.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Matrix
from gnnrun.data.tables.nodes import looks_like_id

Encoder = dict[str, Any]  # A column's `name`, its `kind`, and what was fitted to it.
MOST_CATEGORIES, MOST_WORDS, FEW_VALUES = 1000, 5000, 20
FAR = 6  # In standard deviations.
NOTABLE = 0.1  # A share of a new file's rows.
SAVED_INDEX = re.compile(r"#1?|Unnamed: [\d.]+|level_0|\.\.\.1")  # As pandas and R head it.
LEFT_OUT = {"constant": "left out (empty or constant)", "id": "left out (id-like)"}


def fit(name: str, values: np.ndarray, categorical: bool) -> Encoder:
    is_text = values.dtype == object
    fitted = _fit_text(values, categorical) if is_text else _fit_number(name, values)
    encoder = {"name": name, **fitted}
    if encoder["kind"] not in LEFT_OUT:
        encoder["usual"] = {what: cells.mean().item() for what, cells in _odd(encoder, values)}
    return encoder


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
        gaps = ", gaps filled and flagged" if encoder["gaps"] else ""
        hint = " (if they are codes, name them in dataset.categorical)" if encoder["few"] else ""
        return f"numeric, scaled{gaps}{hint}"
    if encoder["kind"] == "category":
        return f"{len(encoder['values']):,} categories"
    return LEFT_OUT.get(encoder["kind"]) or f"text, {len(encoder['words']):,} words by TF-IDF"


def surprises(encoder: Encoder, values: np.ndarray) -> list[str]:
    """Notes on how new values differ from those that were fitted."""
    notes = []
    for what, cells in _odd(encoder, values):
        if cells.mean() > encoder["usual"][what] + NOTABLE:
            example = "" if what == "empty" else f", such as {values[cells.argmax()]}"
            notes.append(f"{cells.sum():,} of {len(values):,} values are {what}{example}")
    if encoder["kind"] == "number":
        present = values[~np.isnan(values)]
        if len(present) > FEW_VALUES and present.std() < encoder["spread"] / 10:
            notes.append("the values vary far less than in training. Check their unit")
    return [f"{encoder['name']}: {note}" for note in notes]


def _odd(encoder: Encoder, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if encoder["kind"] == "number":
        yield "empty", np.isnan(values)
        distance = abs(values - encoder["centre"]) / encoder["scale"]
        yield "far outside the training range", distance > FAR
        return
    yield "empty", values == ""
    if encoder["kind"] == "category":
        known = {"", *encoder["values"]}
        yield "unknown to the model", np.array([value not in known for value in values])


def _fit_number(name: str, values: np.ndarray) -> Encoder:
    present = values[~np.isnan(values)]
    gaps = len(present) < len(values)
    if len(present) == 0 or (present.min() == present.max() and not gaps):
        return {"kind": "constant"}
    are_whole = not (present % 1).any()
    if not gaps and _is_id(name, values, are_whole):
        return {"kind": "id"}
    spread = float(present.std())
    if np.count_nonzero(present) < len(present) / 2:  # Counts and flags keep their zeros.
        centre, scale = 0.0, float(abs(present).max())
    else:
        centre, scale = float(present.mean()), spread
    few = are_whole and 2 < len(np.unique(present)) <= min(FEW_VALUES, len(present) / 5)
    scaling = {"centre": centre, "scale": scale or 1, "spread": spread}
    return {"kind": "number", **scaling, "gaps": gaps, "few": few}


def _is_id(name: str, values: np.ndarray, are_whole: bool) -> bool:
    """In a file sorted by class, a row number would give the label away, even once rows have been
    filtered or shuffled."""
    if are_whole and SAVED_INDEX.fullmatch(name):
        return True
    rows, span = len(values), np.ptp(values) + 1
    if are_whole and FEW_VALUES < rows <= span < 10 * rows and (np.diff(values) > 0).all():
        return True
    is_permuted = are_whole and FEW_VALUES < rows == span
    return (is_permuted or looks_like_id(name)) and len(np.unique(values)) == rows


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
