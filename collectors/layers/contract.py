"""What every layer's module is given, and what it gives back."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from pydantic import Field

from collectors import agent
from collectors.records import Group, Identity, Member
from collectors.topology import Block, CapturePart, Position, Topology

# The name of a member that its layer no longer names.
EMPTY_SEAT = "empty seat"


class LayerOutput(CapturePart):
    """What one layer's tool printed.

    `links` gives the device behind each name in it, and `files` what the agent read beside it.
    """

    kind: Literal["raid"] = "raid"
    layer: str = Field(pattern=r"^\w{1,20}$")
    outputs: tuple[str, ...] = Field(min_length=1, max_length=agent.MAX_CONTROLLERS)
    links: dict[str, str] = Field(default_factory=dict)
    files: dict[str, str] = Field(default_factory=dict)
    tool: str = Field("", max_length=512)
    host: str = ""


@dataclass(frozen=True, slots=True)
class Drive:
    """A disk as a controller lists it. Its serial and model are blank where it gave none.

    `name` is its name as a member, `route` the end of smartctl's -d for it, and `state` the
    controller's own word. `bad` means that the controller calls it failed or bad, and
    `understood` that its word is one that we know. `gauges` are counters such as its temperature.
    One that is `spun_down` was stopped by the controller, to save power.
    """

    name: str
    identity: Identity
    route: str
    state: str
    bad: bool
    position: Position
    counts: Mapping[str, int]
    warning: str
    understood: bool = False
    gauges: Mapping[str, int] = field(default_factory=dict)
    spun_down: bool = False


@dataclass(frozen=True, slots=True)
class Commands:
    """Shell lines that an operator runs on the host to swap one member. We never run them.

    `copy` moves its data to another disk while it is in place. `offline` comes before the pull,
    `replace` once the new disk is in, and `finish` after `replace` has been run for every group of
    the disk. Any is empty where the layer needs no command, or has none.
    """

    copy: tuple[str, ...] = ()
    offline: tuple[str, ...] = ()
    replace: tuple[str, ...] = ()
    finish: tuple[str, ...] = ()


def sudo(*words: str) -> str:
    return shlex.join(("sudo", *words))


def sound_spare(group: Group) -> Member | None:
    """A spare against which its layer holds nothing."""
    spares = (m for m in group.members if m.state == "spare" and not (m.errors or m.warning))
    return next(spares, None)


class LayerReader(Protocol):
    """The functions of a layer's module. None of them raises, whatever the output holds."""

    def groups(self, output: LayerOutput, topology: Topology) -> list[Group] | None:
        """None for output that is not recognised.

        A member is named by its block device or its Drive, and has no disk id yet. Its `errors`
        hold every count that the layer gave, zeros too. A group of block devices that has a `note`
        is no group: it tells of other data on them.
        """

    def drives(self, output: LayerOutput) -> list[Drive]:
        """The disks that it knows by serial or by bay, in a group or not."""

    def still_holds(self, block: Block, group: Group, member: Member) -> bool:
        """Whether the device that has a dropped member's name is that member, and no successor."""

    def commands(self, group: Group, member: Member, new: str) -> Commands:
        """For a stored member. `new` is the new device, which `copy` uses if there is no spare."""
