"""One vocabulary for ATA, SAS, NVMe and imported history. Missing is None: never zero."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final, Literal

COUNTER_LIMIT = 2**63
# In seconds.
HOUR, DAY = 3_600, 86_400
# Never a leading dash, which ssh would take for an option.
HOST_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.:@-]{0,252}"

# The drive's own verdict. The worse is the larger, and None is unknown.
PASSED, FAILED = 0, 1
# The flag of a reading that only its file dates. A copy of an old file has a new date.
UNDATED = "undated"
# The flag of a reading whose source names no protocol. It is stored as SAS, the most common.
NO_PROTOCOL = "no_protocol"
# The attribute of a SAS reading from a source that leaves verify errors out of `uncorrectable`.
NO_VERIFY = "verify_left_out"

Protocol = Literal["ATA", "SAS", "NVMe"]
Medium = Literal["hdd", "ssd"]
# poll: the agent. report: saved smartctl output. history: Backblaze's format.
Origin = Literal["poll", "export", "report", "history"]
# The stored word for a closed array's CSV, both as an origin and in place of a host's name.
CLOSED_ARRAY: Final = "export"
# What a person or a ticket can say became of a disk.
EntryKind = Literal["failed", "replaced", "retired", "deferred"]
GroupState = Literal["optimal", "degraded", "rebuilding", "failed", "unknown"]
MemberState = Literal["active", "rebuilding", "spare", "faulty", "missing", "stopped", "unknown"]
OUT_OF_USE = ("faulty", "missing")


@dataclass(frozen=True, slots=True)
class Identity:
    serial: str
    model: str
    protocol: Protocol
    medium: Medium | None = None
    wwn: str | None = None
    firmware: str | None = None
    capacity_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reading was taken. The slot is as its source numbers it."""

    origin: Origin
    array: str | None = None
    host: str | None = None
    site: str | None = None
    enclosure: str | None = None
    slot: str | None = None
    slot_source: Literal["enclosure", "controller", "adapter", "pci", "import"] | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """One look at one disk, at a Unix time.

    `counters` holds the known ones of COUNTERS. `attributes` holds all else that the source gave:
    an ATA attribute is keyed by its number, as [raw, normalised] or [raw, normalised, printed].
    `flags` names the counters and attributes whose values were dropped as impossible or inexact.
    """

    identity: Identity
    place: Place
    at: int
    verdict: int | None = None
    counters: Mapping[str, int] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Member:
    """A seat in a RAID group. `disk_id` is None where no known disk answers to its name.

    `faulty` means that the RAID layer has stopped using it. One that is failing but still holds
    data is `active`. `errors` are the layer's own counts above zero, by counter name. `warning`
    says in words why the layer distrusts it, such as "ZFS marks it DEGRADED". `leaving` means that
    someone asked for its data to be copied to another disk, or took it out of use. A `surplus`
    member is out of use, and another disk has taken its seat. A `stopped` one is attached, and
    the service that uses it is not running. `consent` is a cluster's own answer to whether the
    member's whole disk can go, and None where it gave none. A member is `behind` if it missed
    writes while it was away and has not been scrubbed since. `scrubbed_at` is when its last whole
    scrub began, by its host's clock, in a layer that needs one for that.
    """

    name: str
    state: MemberState
    span: int = 0
    disk_id: int | None = None
    errors: Mapping[str, int] = field(default_factory=dict, hash=False)
    warning: str = ""
    leaving: bool = False
    surplus: bool = False
    handle: str = ""
    consent: bool | None = None
    behind: bool = False
    scrubbed_at: int = 0


@dataclass(frozen=True, slots=True)
class Group:
    """Disks that protect one another.

    Data is striped over spans, and span i survives the loss of `tolerates[i]` members: RAID 6 is
    (2,), RAID 50 is (1, 1), a lone disk with a file system is (0,). Empty means an unknown layout.
    Every seat is listed, an empty one as `missing`. Spares are listed under each group they serve.

    `damage` says in words that data in the group is already known to be bad. `note` completes
    "It ..." for a disk whose data no layer protects, such as "holds an unmounted ext4 file system".
    `handle`, here and in a member, is whatever its layer's commands need beyond the name.

    A group with a `domain` is one host's part of a cluster, and all parts share that domain. It has
    the cluster's state and no `tolerates`. `unsettled` says why the cluster can spare no disk now.
    Its weakest pool survives the loss of `spare_copies` disks.

    `volume` is the WWN under which a controller presents the group, if it has only one volume.
    A `lone` one is a controller's RAID 0 of one disk. It is `passed_on` once its volume is found
    among the host's devices: what the host keeps on it then decides, as for a plain disk.
    """

    name: str
    level: str
    state: GroupState
    tolerates: tuple[int, ...]
    members: tuple[Member, ...]
    damage: str = ""
    note: str = ""
    handle: str = ""
    domain: str = ""
    unsettled: str = ""
    spare_copies: int = 1
    volume: str = ""
    lone: bool = False
    passed_on: bool = False

    @property
    def seated(self) -> list[Member]:
        """The members whose loss counts against what it tolerates."""
        return [m for m in self.members if m.state != "spare" and not m.surplus]

    @property
    def is_one_disk(self) -> bool:
        return self.tolerates == (0,) and len(self.seated) == 1
