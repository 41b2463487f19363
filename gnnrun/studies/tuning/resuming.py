"""What `tune` and `search=optuna` share in taking up a stored search, and in growing it."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.named_classes import is_known_text_encoding, require_trust, untrusted
from gnnrun.results import folders, own_files


@contextlib.contextmanager
def stored_composer(
    folder: Path, words: Sequence[str], config_dirs: Sequence[str], working_dir: str, trusted: bool
) -> Iterator[Composer]:
    """For composing a stored search's `words`, in the folder where its relative paths start."""
    for path in folder.glob(f"**/{folders.JOB}"):
        with contextlib.suppress(folders.Damaged):  # It is drawn again.
            job = folders.read_job(path.parent)
            require_trust(job.config, trusted)
            if trusted and job.invalid is None:
                own_files.fall_back_on_stored_modules(job, path.parent)
    # Hydra builds whatever class a config folder or one of its own settings names.
    risky = [each for each in words if re.search(r"_target_|searchpath|setup", each)]
    risky += config_dirs
    for word in words:
        value = word.partition("=")[2].strip("'\"")
        if key_of(word) == "dataset.text" and not is_known_text_encoding(value):
            risky.append(word)
    if risky and not trusted:
        raise untrusted(risky[0])
    catalog = Catalog(own_files.config_folders(folder, config_dirs))
    with contextlib.chdir(working_dir if Path(working_dir).is_dir() else "."):
        yield Composer(catalog)


def whole_number(key: str, value: object, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]+", str(value)) or int(str(value)) < least:
        raise GnnrunError(f"{key} must be a whole number from {least}, not {value}.")
    return int(str(value))


def require_no_fewer(key: str, asked: int, stored: int) -> None:
    if asked < stored:
        raise GnnrunError(
            f"This folder already has {key}={stored}, and a search can only grow. Ask for as many "
            "or more, or choose another folder."
        )
