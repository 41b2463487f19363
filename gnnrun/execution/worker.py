"""A worker process: takes assignments on standard input, and answers on standard output.

It is a plain subprocess, as `multiprocessing` would run the calling script again, or fork.
"""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

from gnnrun.machine import tune_process


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    tune_process()
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A model's prints must not mix with them.
    pipe = _take_over_input()
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                orders.put(pickle.load(pipe))
        finally:
            os._exit(0)  # The pipe closes when the parent ends, even by kill -9.

    def answer(message: Any) -> None:
        pickle.dump(message, answers)
        answers.flush()

    import numpy  # noqa: F401  # Before any thread reads a pipe; see `_take_over_input`.

    threading.Thread(target=listen, daemon=True).start()
    import gnnrun.experiment  # noqa: F401  # Load torch while the parent is still planning.
    from gnnrun.data.load import GraphKeeper
    from gnnrun.execution.assignments import perform

    graphs = GraphKeeper()
    while True:
        assignment, device = pickle.loads(orders.get())
        answer(perform(assignment, device, graphs, answer))


def _take_over_input() -> BinaryIO:
    """Move the parent's pipe off standard input, which is left empty.

    On Windows, a library that inspects standard input while it loads, as NumPy's and SciPy's do,
    waits for ever behind a thread that is reading from it. A model could also read our orders.
    """
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    empty = os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, sys.stdin.fileno())
    os.close(empty)
    return pipe


if __name__ == "__main__":
    main()
