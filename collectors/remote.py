"""What a source that stands between us and a host's disks says of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from collectors.identity import differ_in_age, model_key, serial_key
from collectors.records import Group
from collectors.smartctl.report import Output


@dataclass(frozen=True, slots=True)
class RemoteDisk:
    """`address` is the source's own name for the device, by which a group's members go.

    `taken` is set where the values are not of the present, and says when they were.
    `doubt` is a probe's outcome and detail, for a disk that is named and not vouched for.
    `warning` says why the source distrusts a disk that has not failed.
    `no_life_left` is set for an SSD whose life is given as 0, which can also mean "unknown".
    """

    address: str
    report: Output
    enclosure: str | None = None
    slot: str | None = None
    taken: int | None = None
    doubt: tuple[str, str] | None = None
    warning: str = ""
    no_life_left: bool = False


@dataclass(frozen=True, slots=True)
class RemoteHost:
    """One host. `groups` is None where the source's RAID state could not be read in full."""

    name: str
    outcome: str = "ok"
    detail: str = ""
    disks: Sequence[RemoteDisk] = ()
    groups: Sequence[Group] | None = ()


@dataclass(slots=True)
class RemoteReply:
    """The answer of one configured address. It is itself the first of `hosts`."""

    hosts: Sequence[RemoteHost]
    at: int = 0

    @property
    def outcome(self) -> str:
        return self.hosts[0].outcome


def without_clones(disks: Iterable[RemoteDisk]) -> list[RemoteDisk]:
    """Different disks that were given one identity are left unread: nothing tells them apart."""
    found, same = list(disks), defaultdict(list)
    for position, disk in enumerate(found):
        if identity := disk.report.identity:
            same[serial_key(identity.serial), model_key(identity.model)].append(position)
    for (serial, _), positions in same.items():
        twins = [found[position] for position in positions]
        bays = {(disk.enclosure, disk.slot) for disk in twins if disk.slot}
        if len(bays) > 1 or differ_in_age(disk.report.counters for disk in twins):
            why = Output("unreadable", f"another disk has the same model and serial, {serial}")
            for position in positions:
                found[position] = replace(found[position], report=why, taken=None, doubt=None)
    return found
