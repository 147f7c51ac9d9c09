"""The agent's output, however it arrived, read within fixed limits."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from collectors import agent
from collectors.errors import InputError, ReplyError
from collectors.layers.contract import LayerOutput
from collectors.records import HOST_NAME
from collectors.signs import is_capture
from collectors.smartctl.faults import resting
from collectors.smartctl.report import Output, pack, parse
from collectors.smartctl.values import words
from collectors.topology import CapturePart, Position, Topology

MAX_CAPTURE_BYTES = 64 << 20
MAX_LINE_BYTES = 12 << 20
MAX_LINES = 20_000
MAX_DEVICES = 4_096
# Login scripts may print before the agent does.
_NOISE_LINES = 200
_Name = Annotated[str, Field(max_length=512)]


class _Start(CapturePart):
    healthcheck_capture: int
    host: str = Field(pattern=f"^{HOST_NAME}$")
    array: _Name = ""
    at: int
    revision: int = 1


class Nameplate(CapturePart):
    """A device as sysfs names it, with the SCSI host that it hangs on and that host's driver."""

    vendor: _Name = ""
    model: _Name = ""
    serial: _Name = ""
    adapter: _Name = ""
    driver: _Name = ""


class _Disk(CapturePart):
    kind: Literal["disk"]
    paths: tuple[tuple[_Name, _Name], ...] = Field(min_length=1, max_length=256)
    nodes: tuple[_Name, ...] = Field((), max_length=1024)
    mark: _Name = ""
    configured: bool = False
    status: int = 0
    output: str = Field("", max_length=agent.MAX_REPORT_BYTES)
    error: str = ""
    timed_out: bool = False
    skipped: bool = False
    not_ready: tuple[_Name, ...] = ()
    nameplate: Nameplate = Field(default_factory=Nameplate)


class _End(CapturePart):
    kind: Literal["end"]
    error: str = ""


@dataclass(frozen=True, slots=True)
class Device:
    """One disk or volume on a host. The path that answered comes first.

    `evidence` is the report's, compressed: a whole fleet's text would not fit in memory.
    """

    paths: tuple[agent.Handle, ...]
    nodes: tuple[str, ...]
    mark: str
    configured: bool
    report: Output
    evidence: bytes
    nameplate: Nameplate

    @property
    def address(self) -> str:
        return agent.address(self.paths[0])


@dataclass(slots=True)
class Capture:
    """All that arrived from one host. The outcome is "ok" only if that is all there was.

    `opening` is the topology from before its disks were read, and `topology` the latest.
    """

    host: str = ""
    array: str = ""
    at: int = 0
    outcome: str = "cut off"
    detail: str = "the reply ended early"
    outdated: bool = False
    opening: Topology | None = None
    topology: Topology = field(default_factory=Topology)
    devices: list[Device] = field(default_factory=list)
    layers: dict[str, LayerOutput] = field(default_factory=dict)

    def bays_of(self, device: Device) -> list[Position]:
        gone = not self.topology.changed.isdisjoint(device.nodes)
        topology = self.opening if gone and self.opening else self.topology
        return [bay for node in device.nodes for bay in topology.positions.get(node, ())]


def chunks_of(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(lambda: read(1 << 16), b"")


def read_capture(chunks: Iterable[bytes]) -> Capture:
    """Never raises: what came before a fault is kept, and the outcome names the fault."""
    capture = Capture()
    damaged = 0
    try:
        for number, line in enumerate(_lines(chunks), 1):
            if not capture.host:
                _start(capture, line, number)
                continue
            try:
                record = _records().validate_json(line) if line.strip() else None
            except ValidationError:
                damaged += 1
                continue
            if isinstance(record, _End):
                if record.error:
                    raise ReplyError("failed", record.error)
                if damaged:
                    raise ReplyError("damaged", f"{damaged:,} of its lines cannot be read")
                capture.outcome, capture.detail = "ok", ""
                break
            _add(capture, record)
    except InputError as error:
        capture.outcome = getattr(error, "outcome", "damaged")
        capture.detail = re.sub(r"\s+", " ", str(error))[:400]
    return capture


def _start(capture: Capture, line: bytes, number: int) -> None:
    if not is_capture(line):
        if number > _NOISE_LINES:
            raise ReplyError("damaged", "the reply is not a capture")
        return
    try:
        start = _Start.model_validate_json(line[line.index(b"{") :])
    except ValidationError as error:
        raise ReplyError("damaged", "its first line lacks a valid host name or time") from error
    if start.healthcheck_capture != agent.FORMAT:
        raise ReplyError("failed", "its agent is newer than this storage-healthcheck; upgrade")
    capture.host, capture.array, capture.at = start.host, words(start.array), start.at
    capture.outdated = start.revision < agent.REVISION


def _add(capture: Capture, record: Any) -> None:
    if isinstance(record, Topology | LayerOutput):
        # It names the enclosures that have no id of their own.
        record = record.model_copy(update={"host": capture.host})
    if isinstance(record, Topology):
        capture.opening, capture.topology = capture.opening or record, record
    elif isinstance(record, LayerOutput):
        capture.layers[record.layer] = record
    elif isinstance(record, _Disk):
        if len(capture.devices) == MAX_DEVICES:
            raise ReplyError("too large", f"it has more than the limit of {MAX_DEVICES:,} devices")
        if record.skipped:
            report = Output("skipped")
        elif record.error:
            report = Output("timed out" if record.timed_out else "unreadable", words(record.error))
        else:
            report = parse(record.output, record.status if record.status >= 0 else None)
            if report.outcome == "unreadable" and (why := resting(record.not_ready)):
                report = replace(report, outcome="asleep", detail=why)
        capture.devices.append(
            Device(
                tuple(agent.Handle(*path) for path in record.paths),
                record.nodes,
                record.mark,
                record.configured,
                replace(report, evidence=""),
                pack(report.evidence),
                record.nameplate,
            )
        )


@cache
def _records() -> TypeAdapter[Any]:
    return TypeAdapter(
        Annotated[_Disk | Topology | LayerOutput | _End, Field(discriminator="kind")]
    )


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    size = count = 0
    line = bytearray()
    for chunk in chunks:
        size += len(chunk)
        count += chunk.count(b"\n")
        for passed, limit in (
            (size > MAX_CAPTURE_BYTES, f"{MAX_CAPTURE_BYTES >> 20} MiB"),
            (len(line) > MAX_LINE_BYTES, f"{MAX_LINE_BYTES >> 20} MiB in one line"),
            (count > MAX_LINES, f"{MAX_LINES:,} lines"),
        ):
            if passed:
                raise ReplyError("too large", f"it has more than the limit of {limit}")
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(line + end)
            line.clear()
        line += rest
    yield bytes(line)
