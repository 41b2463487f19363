"""Node columns -> features. What is fitted is plain data, stored with the model."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Matrix
from gnnrun.data.tables.numbers import read_numbers
from gnnrun.data.tables.sheet import Sheet, folded
from gnnrun.data.tables.structure import looks_like_id

Encoder = dict[str, Any]  # A column's `name`, its `kind`, and what was fitted to it.
MOST_CATEGORIES, MOST_WORDS, FEW_VALUES, MOST_LISTED = 1000, 5000, 20, 12
DATE_FORMATS = (
    ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"],
    ["%m/%d/%Y", "%m-%d-%Y", "%b %d, %Y", "%B %d, %Y"],
)
FAR = 6  # In standard deviations.
WAY_OUT = "dataset.ignore=[{}]"
LEFT_OUT = {"constant": "left out (empty or constant)", "id": "left out (id-like)"}


def encode_columns(
    nodes: Sheet, columns: Sequence[int], decimal: str | None, fitted: list[Encoder] | None
) -> tuple[list[Matrix], list[Encoder], list[str]]:
    """A block of features for each useful column, the encoders, and notes for the user.

    With `fitted`, nothing is fitted again, and the notes say which columns look unfamiliar.
    """
    if fitted is not None:
        fitted = [encoder for encoder in fitted if encoder["kind"] not in LEFT_OUT]
        columns = [
            nodes.column(encoder["name"], "the model was trained with it") for encoder in fitted
        ]
    numeric = [c for i, c in enumerate(columns) if fitted is None or fitted[i]["kind"] == "number"]
    numbers = read_numbers(nodes, numeric, decimal, WAY_OUT)

    for column in _zero_padded(nodes, numbers) if fitted is None else ():
        del numbers[column]

    blocks, encoders, surprises = [], [], []
    for position, column in enumerate(columns):
        values = numbers.pop(column, None)
        if values is None and (fitted is None or fitted[position]["kind"] == "number"):
            values = _dates(nodes, column)
        if values is None:
            values = np.array(list(map(cache(folded), nodes.texts(column))), object)
        encoder = _fit(nodes.names[column], values) if fitted is None else fitted[position]
        if encoder["kind"] == "number" and values.dtype == object:
            raise nodes.fault(
                int((values != "").argmax()),
                column,
                "the model was trained on numbers here. Correct the column.",
            )
        encoders.append(encoder)
        if encoder["kind"] not in LEFT_OUT:
            blocks.append(_apply(encoder, values))
            surprises += _surprises(encoder, values) if fitted else []
    return blocks, encoders, _describe(encoders) if fitted is None else surprises


def _describe(encoders: Sequence[Encoder]) -> list[str]:
    by_treatment: dict[str, list[str]] = {}
    for encoder in encoders:
        kind = encoder["kind"]
        if kind == "number":
            treatment = "numeric, scaled" + ", gaps filled and flagged" * encoder["gaps"]
        elif kind == "category":
            treatment = f"{len(encoder['values']):,} categories"
        else:
            treatment = LEFT_OUT.get(kind) or f"text, {len(encoder['words']):,} words by TF-IDF"
        by_treatment.setdefault(treatment, []).append(encoder["name"])
    notes = []
    for treatment, names in by_treatment.items():
        more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
        notes.append(f"{', '.join(names[:MOST_LISTED])}{more}: {treatment}")
    return notes


def side_by_side(blocks: Sequence[Matrix], nodes: int) -> Matrix:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack([np.empty((nodes, 0), np.float32), *blocks], dtype=np.float32)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], "csr", np.float32)


def _zero_padded(nodes: Sheet, numbers: dict[int, np.ndarray]) -> list[int]:
    """Columns of codes, such as the postcode 02139, whose size means nothing."""
    whole = [
        c for c, values in numbers.items() if (values > 99).any() and not (values % 1 > 0).any()
    ]
    padded = ", ".join(f"bool_or(regexp_full_match(c{column}, '0[0-9]{{2,}}'))" for column in whole)
    return list(itertools.compress(whole, nodes.one(padded))) if whole else []


def _surprises(encoder: Encoder, values: np.ndarray) -> list[str]:
    if encoder["kind"] == "number":
        far = np.abs(values - encoder["centre"]) > FAR * encoder["scale"]
        found = {"far outside the training range": far, "empty": np.isnan(values)}
    elif encoder["kind"] == "category":
        known = set(encoder["values"])
        found = {
            "empty or unknown to the model": np.array([value not in known for value in values])
        }
    else:
        found = {"empty": values == ""}
    return [
        f"{encoder['name']}: {cells.sum():,} of {len(values):,} values are {what}"
        for what, cells in found.items()
        if cells.mean() > 0.1
    ]


def _dates(nodes: Sheet, column: int) -> np.ndarray | None:
    """Dates as seconds, if exactly one spelling fits them all. 01/02/2024 alone stays text."""
    if not re.search(
        r"\d{4}", (nodes.one(f"c{column}", f"WHERE c{column} IS NOT NULL") or [""])[0]
    ):
        return None
    year_first = f"regexp_matches(c{column}, '^[0-9]{{4}}[-/]')"
    readings = [f"CASE WHEN {year_first} THEN TRY_CAST(c{column} AS TIMESTAMP) END"]
    readings += [f"try_strptime(c{column}, {formats})" for formats in DATE_FORMATS]
    fitting = [
        date
        for date in readings
        if not nodes.one("row", f"WHERE c{column} IS NOT NULL AND {date} IS NULL")
    ]
    if len(fitting) != 1:
        return None
    return nodes.query(f"coalesce(epoch({fitting[0]}), 'nan') AS v").fetchnumpy()["v"]


def _fit(name: str, values: np.ndarray) -> Encoder:
    return {
        "name": name,
        **(_fit_text(values) if values.dtype == object else _fit_number(name, values)),
    }


def _fit_number(name: str, values: np.ndarray) -> Encoder:
    present = values[~np.isnan(values)]
    gaps = len(present) < len(values)
    if len(present) == 0 or (present.min() == present.max() and not gaps):
        return {"kind": "constant"}
    counts_rows = present.max() - present.min() == len(values) - 1 > FEW_VALUES
    if (counts_rows or looks_like_id(name)) and len(np.unique(present)) == len(values):
        return {"kind": "id"}  # In a file sorted by class, a row number would give the label away.
    if np.count_nonzero(present) < len(present) / 2:  # Counts and flags keep their zeros.
        return {
            "kind": "number",
            "centre": 0,
            "scale": float(abs(present).max()) or 1,
            "gaps": gaps,
        }
    return {
        "kind": "number",
        "centre": float(present.mean()),
        "scale": float(present.std()) or 1,
        "gaps": gaps,
    }


def _fit_text(values: np.ndarray) -> Encoder:
    counts = Counter(values)
    if len(counts) == 1:
        return {"kind": "constant"}
    filled = len(values) - counts.pop("", 0)
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    common = [value for value in ranked if counts[value] > 1][:MOST_CATEGORIES]
    covered = sum(counts[value] for value in common) / filled
    wordy = np.mean([len(value.split()) for value in ranked[:10_000]]) >= 2
    if len(counts) <= min(FEW_VALUES, filled / 2) or covered >= (0.9 if wordy else 0.5):
        return {"kind": "category", "values": ranked if len(counts) <= FEW_VALUES else common}
    if not wordy:
        return {"kind": "id"}
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        vectorizer = TfidfVectorizer(min_df=2, max_features=MOST_WORDS).fit(values)
    except ValueError:  # No word occurs twice.
        return {"kind": "id"}
    return {
        "kind": "text",
        "words": vectorizer.get_feature_names_out().tolist(),
        "idf": vectorizer.idf_.tolist(),
    }


def _apply(encoder: Encoder, values: np.ndarray) -> Matrix:
    if encoder["kind"] == "number":
        scaled = np.nan_to_num((values - encoder["centre"]) / encoder["scale"])
        return np.stack([scaled, np.isnan(values)][: 1 + encoder["gaps"]], axis=1, dtype=np.float32)
    if encoder["kind"] == "category":
        code_of = {value: code for code, value in enumerate(encoder["values"])}
        codes = np.array([code_of.get(value, -1) for value in values])
        rows = np.flatnonzero(codes >= 0)  # A gap, or a rare or new value, is all zeros.
        return sparse.csr_array(
            (np.ones(len(rows)), (rows, codes[rows])), (len(values), len(code_of))
        )
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(vocabulary=encoder["words"])
    vectorizer.idf_ = np.array(encoder["idf"])
    return sparse.csr_array(vectorizer.transform(values))
