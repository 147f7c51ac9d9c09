"""Whether the reason that a device could not be read lies in the disk or on its host."""

import re

_LISTED = re.compile(r"its controller lists .* as (?:UBad|(?:Unconfigured )?Bad|Failed)\b", re.I)
# A command also fails where it never reached the disk, or where a bridge cannot pass it on.
_HOST = re.compile(
    r"permission|not permitted|denied|resource busy|timed out|timeout|unsupported|not supported"
    r"|not implemented|invalid argument|inappropriate ioctl|unknown usb|no such file"
    r"|becoming ready|no medium|try (?:adding )?'?-d",
    re.I,
)
_DISK = re.compile(
    r"input/output error|i/o error|not ready|(?:hardware|medium)\b.{0,20}\berror|no such device"
    r"|test unit ready|(?:inquiry|identify|identity)\b.{0,30}\bfailed|short inquiry",
    re.I,
)
# The SCSI sense codes of a sound disk that is not ready.
_RESTING: dict[tuple[str, ...], str] = {
    ("4", "2"): "it was stopped by command",
    ("4", "4"): "it is being formatted",
    ("4", "11"): "it is waiting for its enclosure to let it spin up",
    ("4", "1b"): "it is being erased",
}


def resting(sense: tuple[str, ...]) -> str | None:
    """Why a disk is not ready, if its additional sense code and qualifier show no fault."""
    return _RESTING.get(sense)


def is_disk_fault(detail: str) -> bool:
    """Whether an unreadable device's detail shows that the disk itself is broken."""
    if detail.startswith("its controller lists"):
        return bool(_LISTED.match(detail))
    return bool(_DISK.search(detail)) and not _HOST.search(detail)
