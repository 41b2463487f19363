"""Errors as a Python user should meet them: one class, and in terms of what the call was given."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gnnrun.errors import GnnrunError, explain

IN_PYTHON = {
    "--config-dir": "config_dir=",
    "--trust-code": "trust_code=True",
    "dataset.nodes=FILE and dataset.edges=FILE": "nodes= and edges=",
    "dataset.nodes=FILE dataset.edges=FILE": "nodes= and edges=",
    "dataset.nodes= and dataset.edges=": "nodes= and edges=",
    "new_nodes=FILE new_edges=FILE": "new_nodes= and new_edges=",
    "new_edges=FILE": "new_edges=",
}


@contextmanager
def python_errors(subjects: Mapping[Path, str]) -> Iterator[None]:
    """`subjects` says what to call each file that holds a user's object, by its path. It is read
    when an error comes, so it may be filled inside the block."""
    try:
        yield
    except (GnnrunError, OSError, MemoryError) as error:
        message = _reworded(explain(error) or str(error), subjects)
        kind = type(error) if isinstance(error, GnnrunError) else GnnrunError
        # The original is left out of the traceback, as it names files that the user never saw.
        raise kind(message) from None


def _reworded(message: str, paths: Mapping[Path, str]) -> str:
    subjects = {text: name for path, name in paths.items() for text in (str(path), path.name)}
    if any(f"{file}, data row" in message for file in subjects):
        message = re.sub(r"data row (\d[\d,]*\d|\d)", _as_position, message)
    for file in sorted(subjects, key=len, reverse=True):
        subject = subjects[file]
        if message.startswith(file):
            message = subject[0].upper() + subject[1:] + message.removeprefix(file)
        message = message.replace(file, subject)
    for words, in_python in IN_PYTHON.items():
        message = message.replace(words, in_python)
    return re.sub(r"(?<=add allow_shift=)\[(.*)\]", lambda m: repr(m[1].split(",")), message)


def _as_position(match: re.Match[str]) -> str:
    """Files count their rows from 1, and pandas from 0."""
    return f"iloc[{int(match[1].replace(',', '')) - 1}]"
