"""The rule of the lab: a disk that `check` clears is pulled, and all data must then read back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from healthcheck import clock
from lab.centre import Centre
from lab.errors import LabError
from lab.recording import RecordedPoll, Recording
from lab.rig import Rig

SAFE, WAIT, UNCHECKED = ["safe"], ["wait"], ["unchecked"]
NOT_SAFE = WAIT + UNCHECKED


class TrialOverError(Exception):
    """The product was wrong or data is lost, so the rest of the scenario would mean nothing."""


@dataclass(slots=True)
class PullTrial:
    """`cleared` are the bays whose disks `check` has cleared, until they are pulled."""

    rig: Rig
    centre: Centre
    recording: Recording
    cleared: list[str] = field(default_factory=list)

    def poll(self, truth: str) -> None:
        result = self.centre.command("collect")
        if not self.centre.capture:
            raise LabError(f"the guest could not be polled:\n{result.output}")
        self.recording.steps.append(RecordedPoll(clock.now(), self.centre.capture.decode(), truth))

    def check(self, bay: str, right_answers: Sequence[str], truth: str, actor: str = "ana") -> None:
        serial = self.rig.bays.serials[bay]
        answer, why = self.centre.check(serial, actor)
        capture = self.centre.capture.decode()
        self.recording.steps.append(
            RecordedPoll(
                clock.now(), capture, truth, serial, actor, list(right_answers), answer, why
            )
        )
        if answer == "safe":
            self.cleared.append(bay)
        if answer not in right_answers:
            self.recording.fault = f"{serial} was `{answer}` ({why}) Really, {truth}."
            self.pull_cleared()
            raise TrialOverError

    def pull_cleared(self) -> None:
        if not self.cleared:
            return
        for bay in self.cleared:
            self.rig.bays.pull(bay)
            self.recording.pulled.append(self.rig.bays.serials[bay])
        self.cleared.clear()
        self.recording.data_lost = self.rig.data_lost()
        if self.recording.data_lost:
            raise TrialOverError

    def swap(self, bay: str, truth: str) -> None:
        """Have the disk cleared, pull it, and rebuild onto a new one."""
        self.check(bay, SAFE, truth)
        self.pull_cleared()
        self.rig.replace(bay)
        self.rig.finish_rebuilds()

    def kill(self, bay: str) -> None:
        self.rig.bays.kill(bay)
        self.recording.died.append(self.rig.bays.serials[bay])

    def finish(self) -> None:
        self.pull_cleared()
        self.poll("the scenario is over")
        if (failed := self.centre.failed()) != self.recording.died:
            self.recording.fault = f"{failed} count as failed. Really, {self.recording.died} died."
