"""What makes two readings the same disk, however each source spells it."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from collectors.records import Identity

# A SAS serial's first characters are the ones on its label, and all that some tools show.
LABEL_LENGTH = 8
NO_MODEL = "unknown model"
_VENDOR = re.compile(
    r"^((ATA|NVME|SEAGATE|WDC|HGST|HITACHI|TOSHIBA|SAMSUNG|INTEL|MICRON|KIOXIA"
    r"|WD|HP|HPE|DELL|IBM-ESXS|IBM|LENOVO-X|LENOVO|NETAPP|FUJITSU|SANDISK)[ _]+)+"
)
# Drives append a part code that inventories, SCSI translation and Backblaze drop or cut short.
_PART_CODE = re.compile(r"^((?:ST|WD)\d+[A-Z0-9]*)-.*")
_NO_SERIAL = re.compile(r"[\W_0]*|\[?no information found\]?|not specified|unknown|none|n/a", re.I)
_SCSI_PRODUCT_LENGTH = 16


def is_serial(text: str) -> bool:
    """False for what drives and bridges print when they have none."""
    return not _NO_SERIAL.fullmatch(text)


def wwn_key(text: str) -> str | None:
    """Lower-case hex, or None where it is partial or has no maker's prefix."""
    digits = "".join(text.lower().split()).removeprefix("0x")
    valid = re.fullmatch(r"[0-9a-f]{16}|[0-9a-f]{32}", digits) and digits[1:7] != "000000"
    return digits if valid else None


def is_cut_short(first: str, second: str) -> bool:
    """Whether one model is the other as SCSI translation shortens it."""
    short, full = sorted((first.upper(), second.upper()), key=len)
    return short != full and short == full[:_SCSI_PRODUCT_LENGTH].rstrip()


def differ_in_age(counters: Iterable[Mapping[str, int]]) -> bool:
    """Two paths to one disk agree on its age. Two disks that were given one identity do not."""
    hours = [found["power_on_hours"] for found in counters if "power_on_hours" in found]
    return bool(hours) and max(hours) - min(hours) > 1


def serial_key(serial: str) -> str:
    return "".join(serial.split()).upper()


@lru_cache(maxsize=4096)
def model_key(model: str) -> str:
    bare = _VENDOR.sub("", model.strip().upper())
    return re.sub(r"[\W_]", "", _PART_CODE.sub(r"\1", bare))


def _bare(serial: str) -> str:
    return re.sub("[^A-Z0-9]", "", re.sub("^WD[-_]", "", serial_key(serial)))


def serial_stem(serial: str) -> str:
    """What all spellings of a serial have in common."""
    return _bare(serial)[:LABEL_LENGTH]


def serial_patterns(serial: str) -> list[str]:
    """Globs of letters, digits and wildcards that match every key which this serial could be."""
    rest = re.sub("^WD[-_]", "", serial_key(serial))
    start = re.sub("[^A-Z0-9]+", "*", rest[:LABEL_LENGTH] + "*")
    return [start, "WD-" + start]


def best_namesake(said: Identity, known: Mapping[int, tuple[Identity, bool]]) -> int | None:
    """The one disk that a second-hand name fits. Each comes with whether any model will do."""
    fits = {}
    serial, model = _bare(said.serial), model_key(said.model)
    for disk_id, (own, any_model) in known.items():
        short, full = sorted((serial, _bare(own.serial)), key=len)
        labelled = len(short) == LABEL_LENGTH <= len(full) / 2 and full.startswith(short)
        part, whole = sorted((model, model_key(own.model)), key=len)
        akin = part in whole or NO_MODEL in (said.model, own.model)
        lax = any_model and len(short) >= LABEL_LENGTH
        if short and (short == full or labelled) and (akin or lax):
            fits[disk_id] = short == full, part == whole, akin
    best = [disk_id for disk_id, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else None


def placeholder(where: str) -> str:
    """Stands for the serial of a dead disk that gives none. It is the same at every poll."""
    return re.sub(r"[^\w.]+", "-", f"UNKNOWN {where}")
