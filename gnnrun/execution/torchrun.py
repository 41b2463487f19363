"""One sampled experiment, shared by the processes that `torchrun` started."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from gnnrun.errors import GnnrunError
from gnnrun.execution.assignments import Assignment, perform
from gnnrun.execution.pool import Event
from gnnrun.execution.runner import Runner
from gnnrun.report.progress import Display
from gnnrun.results.records import Failure, Job, Result

if TYPE_CHECKING:
    from gnnrun.training.distributed import Team


def is_under_torchrun() -> bool:
    return "LOCAL_WORLD_SIZE" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1


def with_runner(
    job: Job, changes: Mapping[str, Any], lead: Callable[[Runner], Result]
) -> Result | None:
    """Call `lead` with a runner for `job`. Under torchrun only the leading process does, and the
    others help it to train and get no result."""
    if not is_under_torchrun():
        with Runner(Display(), changes) as runner:
            return lead(runner)
    from gnnrun.training.devices import available_devices  # These load torch.
    from gnnrun.training.distributed import joined_team

    if job.invalid is not None or job.config["sampler"]["name"] == "full":
        raise GnnrunError(
            "torchrun shares out mini-batches. Add sampler=neighbor, cluster or saint, or run "
            "without it."
        )
    devices = available_devices(changes.get("device", job.config["device"]))
    with joined_team(devices) as team, _TeamRunner(changes, team, devices) as member:
        try:
            return lead(member) if team.leads else None
        finally:
            # The others join the leader's work here. A leader with no work must tell them so.
            if not member.has_shared:
                member.follow()


class _TeamRunner(Runner):
    def __init__(self, changes: Mapping[str, Any], team: "Team", devices: list[str]) -> None:
        super().__init__(Display(quiet=not team.leads), changes)
        self.team = team
        self.device = devices[team.local_rank % len(devices)]
        self.has_shared = False

    def follow(self) -> None:
        for _ in self.perform_all([]):
            pass

    def perform_all(self, assignments: Sequence[Assignment]) -> Iterator[Event]:
        """Every process takes part in each of the leader's assignments."""
        team = self.team
        self.has_shared = True
        for assignment in team.share(assignments):
            own_part = replace(assignment, threads=max(1, assignment.threads // team.local_size))
            report = partial(self.show, assignment)
            outcome = perform(own_part, self.device, self.graphs, report, team)
            if isinstance(outcome, Failure):  # The others would wait for this process, so all end.
                raise GnnrunError(outcome.message)
            if outcome is not None:
                yield assignment, outcome
