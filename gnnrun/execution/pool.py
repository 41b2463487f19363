"""Runs assignments in worker processes, within the cores, GPUs and memory that there are."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from gnnrun.execution.assignments import Assignment, Outcome
from gnnrun.machine import cores, free_memory
from gnnrun.results.records import Failure, Progress

Event = tuple[Assignment, Progress | Outcome]
Inbox = queue.SimpleQueue[tuple["Worker", Progress | Outcome | None]]  # None: the worker has ended.


class Worker:
    def __init__(self, messages: Inbox) -> None:
        # It finds the modules that we find, and no others.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gnnrun.execution.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        self.messages = messages
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, assignment: Assignment, device: str) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(OSError):  # If it has died, `_listen` says so.
            # Wrapped as bytes, so that reading it imports nothing on the worker's listener.
            pickle.dump(pickle.dumps((assignment, device)), self.process.stdin)
            self.process.stdin.flush()

    def stop(self) -> int:
        assert self.process.stdin is not None
        self.process.kill()
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        return self.process.wait()

    def _listen(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as answers, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.messages.put((self, pickle.load(answers)))
        self.messages.put((self, None))


class Pool:
    """Workers are started as they are needed, and kept until `close`."""

    def __init__(self) -> None:
        self._messages: Inbox = queue.SimpleQueue()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, tuple[Assignment, str]] = {}

    def run(self, assignments: Sequence[Assignment]) -> Iterator[Event]:
        waiting = deque(assignments)
        memory = free_memory()
        while waiting or self._busy:
            while waiting and can_join(waiting[0], self._running(), memory):
                self._start(waiting.popleft())
            try:
                worker, message = self._messages.get(timeout=0.5)  # Windows needs it for Ctrl-C.
            except queue.Empty:
                continue
            if worker not in self._busy:
                self._idle = [other for other in self._idle if other is not worker]  # It died idle.
                continue
            assignment, _ = self._busy[worker]
            if message is None:
                del self._busy[worker]
                message = _death_notice(assignment, worker.stop())
            elif not isinstance(message, Progress):
                del self._busy[worker]
                self._idle.append(worker)
            yield assignment, message

    def close(self) -> None:
        for worker in [*self._idle, *self._busy]:
            worker.stop()
        self._idle.clear()
        self._busy.clear()

    def stop_busy(self) -> None:
        """After an interruption, so that no worker still writes."""
        for worker in self._busy:
            worker.stop()
        self._busy = {}

    def _running(self) -> list[Assignment]:
        return [assignment for assignment, _ in self._busy.values()]

    def _start(self, assignment: Assignment) -> None:
        load = Counter(device for _, device in self._busy.values())
        device = min(assignment.devices, key=lambda name: load[name])
        worker = self._idle.pop() if self._idle else Worker(self._messages)
        self._busy[worker] = assignment, device
        worker.send(assignment, device)


def can_join(assignment: Assignment, running: Sequence[Assignment], memory: int) -> bool:
    """Whether there is room to start `assignment` beside those that are running."""
    if not running:
        return True
    together = [*running, assignment]
    if assignment.config.workers != "auto":
        return len(together) <= assignment.config.workers
    if sum(each.likely_bytes for each in together) > memory:
        return False
    if assignment.devices != ["cpu"]:
        return len(together) <= len(assignment.devices)
    return sum(each.threads for each in together) <= cores()


def _death_notice(assignment: Assignment, status: int) -> Failure:
    return Failure(
        assignment.folder.seed,
        f"The worker process died (status {status}), perhaps killed for lack of memory. "
        "Resume with workers=1.",
    )
