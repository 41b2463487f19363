"""A node table's columns -> features: what each column holds, and so how it is encoded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnnrun.config.datasets import TFIDF, TableDataset
from gnnrun.data.graph import Matrix, digest
from gnnrun.data.tables import embeddings, encoders, lists, numbers
from gnnrun.data.tables.column import Column
from gnnrun.data.tables.dates import read_dates
from gnnrun.data.tables.encoders import FEW_VALUES, LEFT_OUT, Encoder, Values
from gnnrun.data.tables.nodes import looks_like_id
from gnnrun.data.tables.sheet import Sheet, bare
from gnnrun.errors import GnnrunError

MOST_LISTED = 12
SAVED_INDEX = re.compile(r"#1?|Unnamed: [\d.]+|level_0|\.\.\.1")  # As pandas and R head it.
WAY_OUT = ", or set dataset.ignore=[{0}], dataset.categorical=[{0}] or dataset.sets=[{0}]"
IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")
NAMED_KINDS = {"categorical": "category", "sets": "set", "vectors": "vector"}


@dataclass
class Feature:
    encoder: Encoder
    values: Values
    is_date: bool = False
    is_kept: bool = False  # The user vouches for it.
    fault: GnnrunError | None = None  # Why it cannot be used. A leak is left out all the same.
    texts: Column | None = None  # What its values were embedded from.

    def of_rows(self, rows: np.ndarray) -> "Feature":
        if isinstance(self.values, Column):
            return replace(self, values=replace(self.values, codes=self.values.codes[rows]))
        return replace(self, values=self.values[rows])


def fit_features(
    nodes: Sheet, indices: Sequence[int], dataset: TableDataset
) -> tuple[list[Feature], str]:
    """Every column's feature, and the file's decimal convention."""
    kinds = {
        index: kind
        for setting, kind in NAMED_KINDS.items()
        for index in _named(nodes, indices, dataset, setting)
    }
    kept = _named(nodes, indices, dataset, "keep")
    plain = numbers.plain_numbers(nodes, [index for index in indices if index not in kinds])
    for index in _zero_padded(nodes, plain):
        del plain[index]
        kinds[index] = "text"
    others = [index for index in indices if index not in plain]
    columns = dict(zip(others, nodes.columns(others), strict=True))
    dates, written, units = {}, {}, {}
    has_points = any((values % 1 > 0).any() for values in plain.values())
    for index, column in columns.items():
        if index in kinds:
            continue
        if dated := read_dates(nodes.db, column, WAY_OUT.format(column.name)):
            dates[index] = dated
            continue
        kinds[index] = _kind_of(column, dataset.decimal, has_points)
        if kinds[index] == "number":
            written[index], units[index] = numbers.without_unit(column)
    amounts, decimal = numbers.read_numbers(nodes, plain, written, dataset.decimal, None)

    features = []
    for index in indices:
        name = nodes.names[index]
        if index in dates:
            seconds, reading = dates[index]
            feature = Feature(encoders.fit_number(seconds) | {"date": reading}, seconds, True)
        elif index not in amounts:
            feature = _fit_cells(columns[index], kinds[index], dataset)
        elif index not in kept and _is_id(name, amounts[index]):
            feature = Feature({"kind": "id"}, amounts[index])
        else:
            written_as = {"date": False, "unit": units.get(index, "")}
            feature = Feature(encoders.fit_number(amounts[index]) | written_as, amounts[index])
        if index in kept and feature.encoder["kind"] == "id":
            # Texts that never repeat mean something only to a sentence model.
            kind = "category" if dataset.text == TFIDF else "embedding"
            feature = _fit_cells(columns[index], kind, dataset)
        if dataset.time_split and index == nodes.column(dataset.time_split.column, "split.column"):
            feature.encoder["is_time"] = feature.is_date = True
        feature.encoder, feature.is_kept = {"name": name, **feature.encoder}, index in kept
        features.append(feature)
    if dataset.text != TFIDF and not any(feature.texts for feature in features):
        raise GnnrunError(
            f"{nodes.path} has no column of free text for dataset.text={dataset.text}. Remove that "
            "setting, or name a column of single words in dataset.keep=[COLUMN]."
        )
    return features, decimal


def _named(nodes: Sheet, indices: Sequence[int], dataset: TableDataset, setting: str) -> set[int]:
    chosen = {nodes.column(name, f"dataset.{setting}") for name in getattr(dataset, setting)}
    if taken := chosen.difference(indices):
        raise GnnrunError(
            f"{nodes.names[min(taken)]} is the id, label or split, or is ignored, so it is no "
            f"feature. Remove it from dataset.{setting}."
        )
    return chosen


def _kind_of(column: Column, decimal: str | None, has_points: bool) -> str:
    """`number`, `vector`, `set`, `text`, or `faulty` for numbers with other cells among them."""
    name = column.name
    if (kind := lists.list_kind(column)) == "either":
        problem = (
            f"{column.filled[0][:60]} could be a vector or a set of indices. Set "
            f"dataset.vectors=[{name}] or dataset.sets=[{name}]."
        )
        raise column.fault(column.filled[0], problem)
    if kind:
        return kind
    is_varied = len(column.filled) > FEW_VALUES  # 1st, 2nd and 3rd lose nothing as categories.
    if fitting := numbers.conventions(numbers.without_unit(column)[0] if is_varied else column):
        if decimal is None and (cell := lists.may_be_indices(column, has_points)):
            problem = (
                f"{cell} could be one number or a list of indices. Set "
                f"dataset.decimal={fitting[0]} for a number, or dataset.sets=[{name}] for a list."
            )
            raise column.fault(cell, problem)
        return "text" if _is_code(column.filled) else "number"
    if looks_like_id(name) or all(map(IP_ADDRESS.fullmatch, column.filled)):
        return "text"
    numeric = max(map(column.share, numbers.numeric_values(column).values()))
    # Grades such as 1, 2, 3 and 4+ recur, and lose nothing as categories either.
    are_grades = not is_varied and numeric < 0.9 and column.counts[~column.is_gap].min() > 1
    if numeric > 0.5 and not are_grades:
        return "faulty"
    return "faulty" if is_varied and numbers.has_mixed_units(column) else "text"


def _fit_cells(column: Column, kind: str, dataset: TableDataset) -> Feature:
    way_out = WAY_OUT.format(column.name)
    if kind == "vector":
        vectors = lists.read_vectors(column, None, way_out)
        return Feature(encoders.fit_vector(vectors, dataset.scales_features), vectors)
    if kind == "set":
        return Feature(encoders.fit_set(column), column)
    if kind == "faulty":
        values, fault = numbers.numbers_among(column), numbers.not_a_number(column, way_out)
        return Feature(encoders.fit_number(values), values, fault=fault)
    encoder = encoders.fit_text(column, kind == "category", embeds=dataset.text != TFIDF)
    if "embedding" in (kind, encoder["kind"]):
        return Feature(*embeddings.fit_embedding(column, dataset), texts=column)
    return Feature(encoder, column)


def _is_id(name: str, values: np.ndarray) -> bool:
    """Distinct whole numbers that have an id's name, or that number the rows. In a file sorted by
    class, a row number would give the label away."""
    if np.isnan(values).any() or (values % 1).any():
        return False
    if SAVED_INDEX.fullmatch(name):
        return True
    rows = len(values)
    numbers_rows = rows > FEW_VALUES and values.min() in (0, 1) and np.ptp(values) + 1 == rows
    is_candidate = looks_like_id(name) or (numbers_rows and "rank" not in bare(name))
    return is_candidate and len(np.unique(values)) == rows


def _zero_padded(nodes: Sheet, plain: Mapping[int, np.ndarray]) -> list[int]:
    """Columns of codes, such as the postcode 02139, whose size means nothing."""
    whole = [c for c, values in plain.items() if (values > 99).any() and not (values % 1 > 0).any()]
    padded = ", ".join(f"bool_or(regexp_full_match(c{index}, '0[0-9]{{2,}}'))" for index in whole)
    answers = nodes.one(padded) if whole else []
    return [index for index, answer in zip(whole, answers, strict=True) if answer]


def _is_code(cells: Sequence[str]) -> bool:
    return all(map(str.isdigit, cells)) and any(c[0] == "0" and len(c) > 2 for c in cells)


def reuse_features(
    nodes: Sheet,
    indices: Sequence[int],
    fitted: Sequence[Encoder],
    dataset: TableDataset,
    trained_decimal: str,
) -> list[Feature]:
    """The features that a trained model reads."""
    used = _locate(nodes, indices, fitted)
    numeric = [index for index, encoder in used.items() if encoder["kind"] == "number"]
    plain = numbers.plain_numbers(nodes, numeric)
    others = [index for index in used if index not in plain]
    values: dict[int, Values] = {}
    dated, written, texts = set(), {}, {}
    for index, column in zip(others, nodes.columns(others), strict=True):
        encoder = used[index]
        if encoder["kind"] == "vector":
            values[index] = lists.read_vectors(column, encoder["width"], "")
        elif encoder["kind"] == "embedding":
            values[index] = embeddings.embed(column, encoder, dataset)
            texts[index] = column
        elif encoder["kind"] != "number":
            values[index] = column
        elif dates := read_dates(nodes.db, column, "", encoder["date"] or None):
            values[index] = dates[0]
            dated.add(index)
        else:
            written[index] = _amounts(column, encoder)
    values |= numbers.read_numbers(nodes, plain, written, dataset.decimal, trained_decimal)[0]
    for index in numeric:
        was_date, amounts = used[index]["date"], values[index]
        is_empty = isinstance(amounts, np.ndarray) and np.isnan(amounts).all()
        if was_date is not None and bool(was_date) != (index in dated) and not is_empty:
            expected = "dates, such as 2024-12-31" if was_date else "numbers, and not dates"
            raise GnnrunError(
                f"In {nodes.path}, column {nodes.names[index]} must hold {expected}, as it did in "
                "training. Correct the column, or empty it."
            )
    dated |= {index for index, encoder in used.items() if encoder.get("is_time")}
    return [
        Feature(encoder, values[index], index in dated, texts=texts.get(index))
        for index, encoder in used.items()
    ]


def _amounts(column: Column, encoder: Encoder) -> Column:
    amounts, unit = numbers.without_unit(column)
    if not numbers.conventions(amounts):
        raise numbers.not_a_number(column, ". Write dates as 2024-12-31" if encoder["date"] else "")
    if unit and encoder.get("unit") not in (None, "", unit):
        problem = f"the unit is {unit}, and in training it was {encoder['unit']}. Convert it."
        raise column.fault(column.filled[0], problem)
    return amounts


def _locate(nodes: Sheet, indices: Sequence[int], fitted: Sequence[Encoder]) -> dict[int, Encoder]:
    """Each encoder that is in use, by its column. Columns of one name are taken in order."""
    free: dict[str, list[int]] = {}
    for index in indices:
        free.setdefault(nodes.names[index], []).append(index)
    used = {}
    for encoder in fitted:
        name = encoder["name"]
        exact = free[name].pop(0) if free.get(name) else None
        if encoder["kind"] not in LEFT_OUT:
            index = nodes.column(name, "the model was trained with it") if exact is None else exact
            used[index] = encoder
    return used


def source_digest(features: Sequence[Feature], blocks: Sequence[Matrix]) -> str:
    """Embeddings round differently on each processor, so their texts and their model stand for
    them in the data's fingerprint. This is empty if the features' `blocks` hold none."""
    used = [feature for feature in features if feature.encoder["kind"] not in LEFT_OUT]
    parts, models = list(blocks), ""
    for place, feature in enumerate(used):
        if feature.texts is not None:
            parts[place] = embeddings.text_keys(feature.texts)
            models += feature.encoder["model"]
    return models + digest(parts) if models else ""


def describe(fitted: Sequence[Encoder]) -> list[str]:
    by_treatment: dict[str, list[str]] = {}
    for encoder in fitted:
        by_treatment.setdefault(encoders.treatment(encoder), []).append(encoder["name"])
    notes = []
    for treatment, names in by_treatment.items():
        more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
        notes.append(f"{', '.join(names[:MOST_LISTED])}{more}: {treatment}")
    return notes
