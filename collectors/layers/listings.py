"""What the controllers that print text have in common."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from collectors.decode import MAX_TEMPERATURE
from collectors.identity import is_serial
from collectors.records import Identity, Medium, Protocol

MAX_LINE = 600
_NUMBER = re.compile(r"([0-9]{1,15})(?![0-9])")
_MASKED = re.compile(r".*\*|x+$|redacted$", re.I)


def number(text: str) -> int | None:
    """The whole number that a value such as "98.00%" or "33 C" begins with."""
    match = _NUMBER.match(text)
    return int(match[1]) if match else None


def own_serials(serials: Iterable[str]) -> set[str]:
    """Those that name one thing each. Firmware gives some cards and drives the same filler."""
    counted = Counter(serials).items()
    return {s for s, times in counted if times == 1 and is_serial(s) and not _MASKED.match(s)}


def identity(serial: str, model: str, interface: str, *, solid: bool, firmware: str) -> Identity:
    protocol: Protocol = "NVMe" if "NVME" in interface.upper() else "SAS"
    if "SATA" in interface.upper():
        protocol = "ATA"
    medium: Medium = "ssd" if solid or protocol == "NVMe" else "hdd"
    name = " ".join(model.split()).removeprefix("ATA ")
    return Identity(serial, name, protocol, medium, firmware=firmware.partition(" ")[0] or None)


def gauges(temperature: str, life_left: str, hours: str = "") -> Mapping[str, int]:
    """Counters from a controller's words for degrees Celsius, a percentage and hours."""
    heat, left = number(temperature), number(life_left)
    found = {
        "temperature_c": heat if heat and heat <= MAX_TEMPERATURE else None,
        "wear_percent": 100 - left if left is not None and left <= 100 else None,
        "power_on_hours": number(hours),
    }
    return {name: value for name, value in found.items() if value is not None}
