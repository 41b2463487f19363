"""A column of free text -> one vector for each row, from a sentence model, through a cache.

The cache holds each text's vector under a hash of that text, in one file for each batch. So an
interrupted command loses one batch at most, and a file that has grown costs only its new rows.
"""

import hashlib
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile
from rich.console import Console
from rich.progress import track

from gnnrun.config.datasets import TableDataset
from gnnrun.data.graph import digest
from gnnrun.data.tables.column import Column
from gnnrun.data.tables.encoders import Encoder
from gnnrun.data.tables.sentence_model import SentenceModel, find_model
from gnnrun.errors import GnnrunError
from gnnrun.files import atomic_writer

TEXTS_PER_FILE = 512
CHARACTERS_PER_STEP = 8000  # Larger steps outgrow the processor's cache, and are slower.
Vectors = dict[bytes, np.ndarray]  # By the hash of their text.


def fit_embedding(column: Column, dataset: TableDataset) -> tuple[Encoder, np.ndarray]:
    """The column's encoder, and its rows' vectors, with NaN for a gap."""
    model = find_model(dataset.text)
    encoder: Encoder = {"kind": "embedding", "model": model.checksum, "revision": model.revision}
    vectors = embed(column, encoder, dataset, model)
    is_filled = ~np.isnan(vectors[:, :1])
    centre = vectors.mean(axis=0, dtype=np.float64, where=is_filled)
    squares = np.einsum("ij,ij->i", vectors, vectors).astype(np.float64)
    spread = np.sqrt(max(np.nanmean(squares) - centre @ centre, 1e-12))
    fitted = {"centre": centre.tolist(), "spread": float(spread), "gaps": not is_filled.all()}
    return encoder | fitted, vectors


def embed(
    column: Column, encoder: Encoder, dataset: TableDataset, model: SentenceModel | None = None
) -> np.ndarray:
    """The rows' vectors under the encoder's model, which is loaded only if the cache lacks some."""
    assert dataset.text_cache is not None
    # A stored encoder may come from anyone, so nothing in it becomes part of a path.
    folder = dataset.text_cache / f"text-{_key(str(encoder['model'])).hex()}"
    keys = [_key(text) for text in column.filled]
    found = _cached(folder, set(keys))
    missing = [text for text, key in zip(column.filled, keys, strict=True) if key not in found]
    if missing:
        model = model or _trained_model(encoder, dataset.text)
        found |= _compute(missing, model, dataset.text_device, folder)
    width = len(found[keys[0]]) if keys else len(encoder["centre"])
    by_value = [np.full(width, np.nan, np.float32)] * len(column.values)
    for place, key in zip(np.flatnonzero(~column.is_gap).tolist(), keys, strict=True):
        by_value[place] = found[key]
    return np.array([by_value[code] for code in column.codes.tolist()], np.float32)


def _trained_model(encoder: Encoder, name: str | Path) -> SentenceModel:
    model = find_model(name)
    if model.checksum != encoder["model"] and model.revision:  # The Hub has a later one by now.
        model = find_model(name, encoder["revision"])
    if model.checksum != encoder["model"]:
        raise GnnrunError(
            f"The files of {name} have changed since this run was trained. Restore them, or train "
            "again."
        )
    return model


def text_keys(column: Column) -> np.ndarray:
    """Each row's hash, as a row of bytes."""
    return _as_rows([_key(text) for text in column.values])[column.codes]


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _as_rows(keys: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)


def _cached(folder: Path, wanted: set[bytes]) -> Vectors:
    found: Vectors = {}
    for path in sorted(folder.glob("*.npz")):
        try:
            with path.open("rb") as file, NpzFile(file) as archive:
                keys = [row.tobytes() for row in archive["keys"]]
                if not wanted.isdisjoint(keys):
                    pairs = zip(keys, archive["vectors"], strict=True)
                    found |= {key: vector for key, vector in pairs if key in wanted}
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            continue  # The texts of a damaged file are embedded again.
    return found


def _compute(texts: list[str], model: SentenceModel, device: str, folder: Path) -> Vectors:
    network = model.load(device)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Vectors can give their texts away.
    texts = sorted(texts, key=len, reverse=True)  # Texts of like length need little padding.
    console = Console(stderr=True)
    starts = track(
        range(0, len(texts), TEXTS_PER_FILE),
        f"Embedding {len(texts):,} texts",
        console=console,
        transient=True,
        disable=not (console.is_terminal or console.is_jupyter),
    )
    found: Vectors = {}
    for start in starts:
        batch = texts[start : start + TEXTS_PER_FILE]
        step = int(np.clip(CHARACTERS_PER_STEP // len(batch[0]), 8, 256))
        vectors = network.encode(batch, batch_size=step, show_progress_bar=False)
        if not np.isfinite(vectors).all():
            raise GnnrunError(f"{model.name} gives NaN for some texts. Use another dataset.text.")
        keys = [_key(text) for text in batch]
        rows = _as_rows(keys)
        with atomic_writer(folder / f"{digest([rows])}.npz") as file:
            np.savez(file, keys=rows, vectors=vectors)
        found.update(zip(keys, vectors, strict=True))
    return found
