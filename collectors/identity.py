"""What makes two readings the same disk, however each source spells it."""

import re
from functools import lru_cache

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


def serial_key(serial: str) -> str:
    return "".join(serial.split()).upper()


@lru_cache(maxsize=4096)
def model_key(model: str) -> str:
    bare = _VENDOR.sub("", model.strip().upper())
    return re.sub(r"[\W_]", "", _PART_CODE.sub(r"\1", bare))
