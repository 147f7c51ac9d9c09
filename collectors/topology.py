"""A host's block devices and enclosure bays, as its agent found them in sysfs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from shlex import quote
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

_NO_BAY = ("255", "65535")


class CapturePart(BaseModel):
    """Part of a capture. Unknown keys are ignored, so that a newer agent can add some."""

    model_config = ConfigDict(frozen=True, defer_build=True)


@dataclass(frozen=True, slots=True)
class Position:
    """Where one source says that a disk sits, and the command that lights its LED."""

    source: Literal["enclosure", "controller", "adapter", "pci"]
    enclosure: str | None
    slot: str
    locate: str | None


class Block(CapturePart):
    """`content`, `label`, `uuid` and `purpose`, a partition's type, are as udev last found them.

    `roles` gives each member's place in a device that is assembled from several. For a partition
    with no signature, `written` counts its bytes since boot, and `open` is whether a program has it
    open for writing.
    """

    below: tuple[str, ...] = ()
    partition: bool = False
    holders: tuple[str, ...] = ()
    dm_name: str = ""
    dm_uuid: str = ""
    content: str = ""
    label: str = ""
    uuid: str = ""
    purpose: str = ""
    roles: dict[str, str] = {}
    written: int = 0
    open: bool = False


class EnclosureBay(CapturePart):
    folder: str
    name: str
    enclosure: str = ""
    slot: str = ""
    nodes: tuple[str, ...] = ()

    @property
    def number(self) -> str | None:
        # Old kernels give only the bay's name, such as "Slot 07".
        match = re.fullmatch(r"[A-Za-z _]*0*(\d{1,5})", self.slot or self.name.strip())
        return match[1] if match else None


class Port(CapturePart):
    """Where the kernel found a disk that is in no SES enclosure.

    For SAS, that is the bay and enclosure id that an adapter gives. For NVMe it is a PCI slot.
    """

    source: Literal["adapter", "pci"]
    adapter: str = ""
    enclosure: str = Field("", max_length=64)
    slot: str
    nodes: tuple[str, ...] = ()
    led: bool = False


class Topology(CapturePart):
    """`used` devices are mounted or swapped to. `changed` ones lost their disk during the poll."""

    kind: Literal["topology"] = "topology"
    blocks: dict[str, Block] = {}
    bays: tuple[EnclosureBay, ...] = ()
    ports: tuple[Port, ...] = ()
    host: str = ""
    used: tuple[str, ...] = ()
    used_as: dict[str, str] = {}
    changed: frozenset[str] = frozenset()

    @cached_property
    def positions(self) -> dict[str, list[Position]]:
        """Each block device's bays, where the enclosure and the slot are both beyond doubt."""
        folders = {bay.folder for bay in self.bays}
        numbers = Counter((bay.folder, bay.number) for bay in self.bays)
        found = defaultdict(list)
        for bay in self.bays:
            enclosure = bay.enclosure[:64] if bay.enclosure.strip("0x") else None
            named = enclosure is not None or len(folders) == 1
            if named and bay.number is not None and numbers[bay.folder, bay.number] == 1:
                led = quote(f"/sys/class/enclosure/{bay.folder}/{bay.name}/locate")
                position = Position("enclosure", enclosure, bay.number, f"echo 1 | sudo tee {led}")
                for node in bay.nodes:
                    found[node].append(position)
        for port, position in self._ported():
            for node in port.nodes:
                found[node].append(position)
        return dict(found)

    def _ported(self) -> Iterator[tuple[Port, Position]]:
        """An adapter that gives two disks one bay, as some give all 0, is believed about none."""
        claims = Counter((port.adapter, port.enclosure, port.slot) for port in self.ports)
        unsound = {claim[:2] for claim, times in claims.items() if times > 1}
        for port in self.ports:
            if (port.adapter, port.enclosure) in unsound or not re.fullmatch(
                "[0-9]{1,5}", port.slot
            ):
                continue
            if port.source == "pci":
                led = f"echo 1 | sudo tee /sys/bus/pci/slots/{port.slot}/attention"
                yield (
                    port,
                    Position("pci", f"{self.host}:pci", port.slot, led if port.led else None),
                )
            elif port.enclosure.strip("0x") and port.slot not in _NO_BAY:
                yield port, Position("adapter", port.enclosure, port.slot, None)

    @cached_property
    def _mapped(self) -> dict[str, str]:
        return {block.dm_name: name for name, block in self.blocks.items() if block.dm_name}

    def node(self, name: str) -> str | None:
        """The block device that a name such as "sda1" or "/dev/mapper/x" stands for."""
        bare = name.removeprefix("/dev/")
        return bare if bare in self.blocks else self._mapped.get(bare.removeprefix("mapper/"))
