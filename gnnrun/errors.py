"""Faults that the user can mend. Each message names the cause and the remedy."""

import difflib
import errno
from collections.abc import Iterable

MOST_LISTED = 30


class GnnrunError(Exception):
    """Shown as one message, without a traceback."""


class MissingData(GnnrunError):
    """A dataset is neither on disk nor downloadable."""


def suggest(word: object, choices: Iterable[object], otherwise: str | None = None) -> str:
    """Name the choice nearest to a mistyped `word`, or say `otherwise`, or list them all."""
    names = {str(choice).lower(): str(choice) for choice in choices}
    if nearest := difflib.get_close_matches(str(word).lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]}?"
    if otherwise is not None:
        return otherwise
    listed = list(names.values())
    ending = ", ..." if len(listed) > MOST_LISTED else "."
    return f"Choose from: {', '.join(listed[:MOST_LISTED])}{ending}"


def explain(error: BaseException) -> str | None:
    """The message for a fault in the user's input or machine; None for a bug."""
    if isinstance(error, GnnrunError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use a smaller graph or model, or a machine with more memory."
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return f"{error.strerror}{where}. Free some space; finished work is intact."
        return f"{error.strerror}{where}. Check the path and its permissions, or choose another."
    return None
