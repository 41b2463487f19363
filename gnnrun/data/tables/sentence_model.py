"""Finding and loading the sentence model that `dataset.text` names. It brings no code with it."""

import hashlib
import importlib.util
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gnnrun.errors import GnnrunError, MissingData
from gnnrun.files import sha256

OLDEST_RELEASE = 6  # Earlier ones of Sentence Transformers run the code in a model's folder.
# Settings, vocabularies and weights. Python files and pickled weights are never fetched.
SUFFIXES = (".json", ".txt", ".model", ".safetensors")
OTHER_RUNTIMES = ("onnx", "openvino")
LOADING = {
    "use_safetensors": True,
    "weights_only": True,
    # A model's own settings could otherwise name compiled kernels to download.
    "attn_implementation": None,
    "experts_implementation": None,
    "use_kernels": False,
    "kernel_config": None,
    "dtype": "float32",
}


@dataclass(frozen=True)
class SentenceModel:
    name: str
    folder: Path
    revision: str | None  # Its commit, if it comes from the Hugging Face Hub.
    checksum: str

    def load(self, device: str) -> Any:
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            return SentenceTransformer(
                str(self.folder),
                device=device,
                local_files_only=True,
                trust_remote_code=False,
                model_kwargs=dict(LOADING),
            )
        except Exception as error:  # Each library that reads a model's files has its own errors.
            raise GnnrunError(
                f"dataset.text={self.name} cannot be loaded on {device} ({_first_line(error)}). "
                "Choose a model that has safetensors weights and needs no code of its own."
            ) from error


def find_model(name: str | Path, revision: str | None = None) -> SentenceModel:
    """The model in a folder or, by its name, on the Hub."""
    is_installed = importlib.util.find_spec("sentence_transformers") is not None
    if not is_installed or int(version("sentence-transformers").split(".")[0]) < OLDEST_RELEASE:
        raise GnnrunError(
            f"dataset.text={name} needs gnnrun's extra named text: "
            f'pip install "sentence-transformers>={OLDEST_RELEASE}"'
        )
    folder = name if isinstance(name, Path) else _download(name, revision)
    if not folder.is_dir():
        raise GnnrunError(f"dataset.text={name} is not a folder. Put the sentence model there.")
    files = model_files(folder)
    if not any(path.suffix == ".safetensors" for path in files):
        raise GnnrunError(
            f"dataset.text={name} has no safetensors weights. Name a sentence model that has, or "
            "its folder, or set dataset.text=tfidf."
        )
    listing = [f"{path.relative_to(folder).as_posix()} {sha256(path)}" for path in files]
    checksum = hashlib.sha256(repr(sorted(listing)).encode()).hexdigest()[:16]
    commit = None if isinstance(name, Path) else folder.name
    return SentenceModel(str(name), folder, commit, checksum)


def model_files(folder: Path) -> list[Path]:
    """The files that decide what the model computes."""
    paths = sorted([*folder.glob("*"), *folder.glob("[!.]*/*")])
    wanted = (path for path in paths if path.suffix in SUFFIXES and path.is_file())
    return [path for path in wanted if path.parent.name not in OTHER_RUNTIMES]


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import list_repo_commits, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        # Anyone can propose a commit to any model, so only those of its main branch are taken.
        if revision and all(each.commit_id != revision for each in list_repo_commits(name)):
            raise GnnrunError(f"{name} has no published revision {revision}. Train again.")
        folder = snapshot_download(
            name,
            revision=revision,
            allow_patterns=[f"*{suffix}" for suffix in SUFFIXES],
            ignore_patterns=[f"{runtime}/*" for runtime in OTHER_RUNTIMES],
        )
    except (OSError, ValueError) as error:
        raise MissingData(
            f"dataset.text={name} is not tfidf, a folder, or a model that could be downloaded "
            f"({_first_line(error)}). Check the name and the network, or give the model's folder."
        ) from error
    return Path(folder)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
