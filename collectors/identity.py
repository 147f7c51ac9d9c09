"""What makes two readings the same disk, however each source spells it."""

import re
from functools import lru_cache

_VENDOR = re.compile(
    r"^((ATA|NVME|SEAGATE|WDC|HGST|HITACHI|TOSHIBA|SAMSUNG|INTEL|MICRON|KIOXIA)[ _]+)+"
)
# Drives append a part code that inventories, SCSI translation and Backblaze drop or cut short.
_PART_CODE = re.compile(r"^((?:ST|WD)\d+[A-Z0-9]*)-.*")


def serial_key(serial: str) -> str:
    return "".join(serial.split()).upper()


@lru_cache(maxsize=4096)
def model_key(model: str) -> str:
    bare = _VENDOR.sub("", model.strip().upper())
    return re.sub(r"[\W_]", "", _PART_CODE.sub(r"\1", bare))
