"""smartd's attribute logs: a line for each check, in a file that is named after the disk."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache

import webencodings

from collectors.decode import RULES, Decoding, corrections, rule_for
from collectors.errors import InputError
from collectors.families import medium_of
from collectors.identity import is_serial
from collectors.records import DAY, Identity, Protocol
from collectors.signs import ATTRLOG_STAMP, attrlog_name
from collectors.smartctl import nvme, sas
from collectors.smartctl.values import Document, Values

MAX_FILE_BYTES = 256 << 20
_MAX_LINE = 4096
_PROTOCOLS: dict[str, Protocol] = {"ata": "ATA", "scsi": "SAS", "nvme": "NVMe"}
_ATA = re.compile(r"(?:[ \t]*\d{1,3};\d{1,3};\d{1,19};)+[ \t]*", re.ASCII)
_NAMED = re.compile(r"(?:[ \t]*[a-z][a-z-]*;-?\d{1,39}(?:\.\d{3})?;)+[ \t]*", re.ASCII)
_AS_WRITTEN = re.compile(r"(?m):\d\d;\t[\w-]+;\d.*\d;$")
_PEAKS = {
    197: ("pending_peak", re.compile(r"\t197;\d{1,3};(\d{1,19});", re.ASCII)),
    194: ("temperature_peak", re.compile(r"\t194;\d{1,3};(\d{1,19});", re.ASCII)),
}
_TEMPERATURE = re.compile(r"\ttemperature;(\d{1,3});", re.ASCII)
# The underscores that stood for something other than a space.
_HYPHENS = re.compile(r"(^ST\d\w*?|^WDC WD\w+?|^SAMSUNG MZ\w{8,}?) (?=\w+$)", re.ASCII)
_KEYS = tuple(map(str, range(1000)))


@dataclass(frozen=True, slots=True)
class LoggedDay:
    """The day's last check, `at` its time as if in UTC. `peaks` are the highest of all checks."""

    at: int
    verdict: int | None
    values: Values
    peaks: dict[str, int]

    @property
    def time(self) -> datetime:
        """As it is written, with no zone."""
        return datetime.fromtimestamp(self.at, UTC).replace(tzinfo=None)


def identity_of(name: str) -> Identity:
    """As far as it can be told: smartd writes "_" for anything but letters and digits."""
    parts = attrlog_name(name)
    if parts is None or not is_serial(parts["serial"]):
        raise InputError(
            "is a smartd attribute log, but only its name can say of which disk: "
            "keep it as attrlog.MODEL-SERIAL.ata.csv, .scsi.csv or .nvme.csv"
        )
    model = " ".join(re.split("[_-]+", parts["model"])).strip()
    protocol = _PROTOCOLS[parts["kind"]]
    if protocol == "ATA":
        model = _HYPHENS.sub(r"\1-", re.sub("^Micron (.*?) ", r"Micron_\1_", model))
    medium = medium_of(model) if protocol == "ATA" else "ssd" if protocol == "NVMe" else None
    return Identity(parts["serial"].strip("_").replace("_", "-"), model, protocol, medium)


def read_log(data: bytes, disk: Identity, problem: Callable[[str], None]) -> Iterator[LoggedDay]:
    """Times are local and can step back, so the lines give the order."""
    text = webencodings.decode(data, "utf-8")[0]
    if "\r" in text:
        text = re.sub("\r\n?", "\n", text)
    if not _AS_WRITTEN.search(text, 0, 2 * _MAX_LINE):
        text = "\n".join(map(_restored, text.split("\n")))
    latest: dict[int, int] = {}
    for start, end in _days(text):
        while start < end:
            begins = text.rfind("\n", start, end) + 1 or start
            # A crash leaves zeros where the lines before the next one should have been.
            line = text[begins:end].strip().rpartition("\0")[2]
            if day := _read_line(line, disk, text[start:end]):
                # A clock that is put back can bring a date round again.
                date = day.at // DAY
                at = min(max(day.at, latest.get(date, 0) + 1), (date + 1) * DAY - 1)
                latest[date] = at
                yield day if at == day.at else replace(day, at=at)
                break
            if line.strip(";, \t"):
                problem(f"this is not a whole line as smartd writes it: {line[:40]!r}")
            end = begins - 1


def _restored(line: str) -> str:
    """A line that another program has saved with its own separators, as smartd writes it."""
    separator = ";" if ";" in line else "," if "," in line else "\t"
    cells = [cell.strip('" \t') for cell in re.sub(r'"\t(?=[\w-]+")', "", line).split(separator)]
    # Without its last separator it may have been cut off, and so it stays unreadable.
    if cells[-1] or not cells[0]:
        return line
    stamp, *fields = ";".join(cells).rstrip(";").split(";")
    width = 3 if fields and fields[0].isdigit() else 2
    return f"{stamp};" + "".join("\t" * (n % width == 0) + f"{f};" for n, f in enumerate(fields))


def _days(text: str) -> Iterator[tuple[int, int]]:
    """The runs of lines that begin with the same date."""
    runs = re.finditer(r"(?m)^(.{0,10}+).*+(?:\n\1(?<=-\d\d).*+)*+", text)
    return (run.span() for run in runs)


@lru_cache(maxsize=16384)
def _midnight(date: str) -> int | None:
    try:
        return int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp())
    except ValueError:
        return None


def _read_line(line: str, disk: Identity, whole_day: str) -> LoggedDay | None:
    stamp = ATTRLOG_STAMP.match(line)
    if stamp is None or len(line) > _MAX_LINE or (midnight := _midnight(stamp[1])) is None:
        return None
    at = midnight + int(stamp[2]) * 3600 + int(stamp[3]) * 60 + int(stamp[4])
    rest, values = line[stamp.end() :], Values()
    if _ATA.fullmatch(rest):
        _ata(rest, disk, values)
        return LoggedDay(at, None, values, dict(_ata_peaks(whole_day, disk)))
    if not _NAMED.fullmatch(rest):
        return None
    fields = rest.split(";")
    named = dict(zip(map(str.strip, fields[:-1:2]), fields[1::2], strict=True))
    verdict = (_nvme if disk.protocol == "NVMe" else _scsi)(named, disk, values)
    hottest = Values()
    hottest.count("temperature_c", max(map(int, _TEMPERATURE.findall(whole_day)), default=None))
    peak = hottest.counters.get("temperature_c")
    return LoggedDay(at, verdict, values, {"temperature_peak": peak} if peak else {})


@lru_cache(maxsize=4096)
def _rules(disk: Identity) -> dict[int, Decoding]:
    found = {number: rule_for(number, None, disk.model, disk.medium) for number in RULES}
    return {number: rule for number, rule in found.items() if rule}


def _ata(line: str, disk: Identity, values: Values) -> None:
    numbers = list(map(int, line.split(";")[:-1]))
    pairs = zip(numbers[2::3], numbers[1::3], strict=True)
    attributes = dict(zip(numbers[::3], pairs, strict=True))
    for number, rule in _rules(disk).items():
        if number in attributes:
            value, plausible = rule.decode(attributes[number][0])
            values.count(rule.counter, value if plausible or value == 0 else -1)
    values.correct(corrections(disk.model, disk.medium, attributes, {}, values.counters))
    values.attributes = {_KEYS[number]: pair for number, pair in attributes.items()}


def _ata_peaks(day: str, disk: Identity) -> Iterator[tuple[str, int]]:
    rules = _rules(disk)
    for number, (name, pattern) in _PEAKS.items():
        if number in rules:
            decoded = (rules[number].decode(int(raw)) for raw in set(pattern.findall(day)))
            if plausible := [value for value, possible in decoded if possible]:
                yield name, max(plausible)


def _whole(text: str | None) -> int | None:
    return None if text is None or "." in text else int(text)


def _nvme(named: dict[str, str], disk: Identity, values: Values) -> int | None:
    log = {name.replace("-", "_"): _whole(value) for name, value in named.items()}
    nvme.read({nvme.LOG: log}, disk, values)
    warning = values.counters.get("critical_warning")
    return None if warning is None else nvme.verdict_of(warning, values.counters)


def _scsi(named: dict[str, str], disk: Identity, values: Values) -> int | None:
    log: Document = {
        way: {
            "total_uncorrected_errors": _whole(named.get(f"{way}-total-unc-errors")),
            "total_errors_corrected": _whole(named.get(f"{way}-total-err-corrected")),
            "gigabytes_processed": named.get(f"{way}-gb-processed"),
        }
        for way in ("read", "write", "verify")
    }
    values.count("temperature_c", _whole(named.get("temperature")))
    values.note("non_medium_errors", _whole(named.get("non-medium-errors")))
    return sas.read({"scsi_error_counter_log": log}, disk, values)
