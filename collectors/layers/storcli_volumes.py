"""What storcli and perccli say of each virtual drive, beyond its row in the controller's list."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from collectors.smartctl.values import get, items, whole, words


@dataclass(frozen=True, slots=True)
class VirtualDrive:
    """`wwn` is how the host knows it. It `has_holes` if the controller has lost some blocks."""

    wwn: str = ""
    has_holes: bool = False


def virtual_drives(shown: Any, bad_blocks: Any) -> dict[str, VirtualDrive]:
    """By number, from one controller's answers to `/vall show all` and `/vall show bbmt`."""
    holed = {str(get(row, "VD")) for row in _rows(bad_blocks) if whole(row, "Un-Corrected entries")}
    properties = dict(_properties(shown))
    return {
        number: VirtualDrive(
            words(properties.get(number), "SCSI NAA Id"),
            number in holed or words(properties.get(number), "Bad Block Exists") == "Yes",
        )
        for number in holed | properties.keys()
    }


def _properties(data: Any) -> Iterator[tuple[str, Any]]:
    """Version 2 has a list of them, and version 1 a key for each."""
    for entry in items(data, "Virtual Drives"):
        yield words(entry, "VD Info", "DG/VD").partition("/")[2], get(entry, "VD Properties")
    for key in data if isinstance(data, dict) else ():
        if key.startswith("VD") and key.endswith(" Properties"):
            yield key.removeprefix("VD").removesuffix(" Properties"), data[key]


def _rows(data: Any) -> list[Any]:
    """The rows of a table, whether or not it stands under a title."""
    tables = data.values() if isinstance(data, dict) else [data]
    return [row for table in tables for row in items(table)]
