"""How many spares of each kind the next 30 and 90 days will take."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import sqrt

from healthcheck.clock import to_day
from healthcheck.config.plan import StockSettings
from healthcheck.plan import poisson
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.store.runs import Score
from healthcheck.words import terabytes

# For a disk with no score: about what large fleets publish.
ASSUMED_ANNUAL_RATE = 0.015
_INTERVAL = (0.05, 0.95)
_DRIFT_IN_90_DAYS = 0.25
_UNKNOWN = "unknown"
SpareKind = tuple[str, str, float | None]
# A kind of spare, and the site that keeps it, or None for the stock that sites share.
Stockroom = tuple[SpareKind, str | None]


@dataclass(frozen=True, slots=True)
class Need:
    expected: float
    low: int
    high: int


@dataclass(frozen=True, slots=True)
class Spares:
    """`site` is set where a site keeps its own stock of the kind. Any other row is for the rest."""

    interface: str
    medium: str
    terabytes: float | None
    in_service: int
    listed: int
    in_30_days: Need
    in_90_days: Need
    stock: int | None
    site: str | None = None
    on_order: int = 0

    @property
    def label(self) -> str:
        kind = kind_label(self.interface, self.medium, self.terabytes)
        return f"{kind}, at {self.site}" if self.site else kind

    @property
    def shortfall(self) -> int:
        """What to order so that 30 days are covered 19 times in 20."""
        return (
            0 if self.stock is None else max(0, self.in_30_days.high - self.stock - self.on_order)
        )


def planning_risk(score: Score | None) -> float:
    """A 30-day chance for every disk: the model's, the rules' or the stated assumption."""
    if score and score.risk is not None:
        return score.risk
    if score and score.assumed_risk is not None:
        return score.assumed_risk
    return ASSUMED_ANNUAL_RATE * 30 / 365


@cache
def _kind(protocol: str, medium: str | None, capacity_bytes: int | None) -> SpareKind:
    interface = "SATA" if protocol == "ATA" else protocol
    return interface, medium or ("ssd" if protocol == "NVMe" else "hdd"), terabytes(capacity_bytes)


def kind_of(disk: Disk) -> SpareKind:
    last = disk.last
    if last.protocol_assumed:
        return _kind(_UNKNOWN, last.medium or _UNKNOWN, last.capacity_bytes)
    return _kind(last.protocol, last.medium, last.capacity_bytes)


def kind_stocked(item: StockSettings) -> SpareKind:
    return _kind(item.interface, item.medium, round(item.capacity_tb * 1e12))


def to_bring(disk: Disk) -> str:
    """The spare that can take its place: interface, size and model."""
    return f"{kind_label(*kind_of(disk))}, like {disk.last.model}"


def kind_label(interface: str, medium: str, size: float | None) -> str:
    noun = "disk" if medium == _UNKNOWN else medium.upper()
    kind = f"{noun} of unknown interface" if interface == _UNKNOWN else f"{interface} {noun}"
    return f"{kind}, {f'{size:g} TB' if size else 'unknown size'}"


def forecast(
    fleet: Fleet,
    disks: Iterable[Disk],
    scores: Mapping[int, Score],
    listed: Collection[int],
    stock: Sequence[StockSettings],
) -> list[Spares]:
    """Every listed swap and wear-out for certain, and the rest by their risk."""
    kept = {(kind_stocked(item), item.site) for item in stock}
    rooms = defaultdict(list)
    for disk in disks:
        rooms[_stockroom(disk, kept)].append(disk.last.id)
    found = []
    for (kind, site), disk_ids in rooms.items():
        rest = [scores.get(disk_id) for disk_id in disk_ids if disk_id not in listed]
        sure = len(disk_ids) - len(rest)
        month, quarter = (_need(sure, rest, fleet.day, days) for days in (30, 90))
        items = [item for item in stock if (kind_stocked(item), item.site) == (kind, site)]
        left = sum(_on_shelf(fleet, item, kept) for item in items) if items else None
        ordered = sum(item.on_order for item in items)
        found.append(Spares(*kind, len(disk_ids), sure, month, quarter, left, site, ordered))
    return sorted(found, key=lambda s: (-s.shortfall, -s.in_30_days.expected, s.label))


def _need(sure: int, scores: Sequence[Score | None], today: int, days: int) -> Need:
    mean = 0.0
    for score in scores:
        if score and score.wear_out_day is not None and score.wear_out_day <= today + days:
            sure += 1
        else:
            mean += 1 - (1 - planning_risk(score)) ** (days / 30)
    low, high = failure_interval(mean, days)
    return Need(sure + mean, sure + low, sure + high)


def drift(days: int) -> float:
    """How far a true failure rate is taken to move in this time, as a share of itself."""
    return _DRIFT_IN_90_DAYS * sqrt(days / 90)


def failure_interval(mean: float, days: int) -> tuple[int, int]:
    low, high = (poisson.quantile(mean, share, drift(days)) for share in _INTERVAL)
    return low, high


def _stockroom(disk: Disk, kept: Collection[Stockroom]) -> Stockroom:
    kind = kind_of(disk)
    return (kind, disk.site) if (kind, disk.site) in kept else (kind, None)


def _on_shelf(fleet: Fleet, item: StockSettings, kept: Collection[Stockroom]) -> int:
    since, room = (
        to_day(item.counted_on) if item.counted_on else fleet.day,
        (kind_stocked(item), item.site),
    )
    used = sum(
        disk.closing.day > since and _stockroom(disk, kept) == room
        for disk in (fleet.disks.values() if since < fleet.day else ())
        if disk.closing and disk.state == "replaced"
    )
    return max(0, item.count - used)
