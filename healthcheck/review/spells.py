"""The last year as spells: stretches of one disk's service in which none of its traits changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from healthcheck.clock import to_date
from healthcheck.numeric import Floats, Indices, Mask
from healthcheck.plan.spares import kind_of
from healthcheck.state import firmware
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet

YEAR = 365
UNKNOWN = -1
Trait = Literal["drive model", "purchase batch", "firmware", "age band", "enclosure", "rack"]
_OLDEST_BAND = 7
_AGES = (
    "under 1 year",
    *(f"{years} to {years + 1} years" for years in range(1, _OLDEST_BAND)),
    f"{_OLDEST_BAND} years or more",
)


@dataclass(frozen=True, slots=True)
class Spells:
    """Columns with one value for each spell. Its `first` and `last` day both count.

    `failed` ones ended in a failure, and `serving` ones go on. `codes` index each trait's `names`.
    """

    first: Indices
    last: Indices
    failed: Mask
    serving: Mask
    is_ssd: Mask
    codes: Mapping[Trait, Indices]
    names: Mapping[Trait, Sequence[str]]

    @property
    def years(self) -> Floats:
        return np.maximum(self.last - self.first + 1, 0) / YEAR

    def until(self, day: int) -> "Spells":
        """With nothing that happened after a day."""
        failed = self.failed & (self.last <= day)
        return replace(self, last=np.minimum(self.last, day), failed=failed)


def read_spells(fleet: Fleet, disks: Sequence[Disk]) -> Spells:
    rows = list(_by_firmware(fleet, disks))
    owners = [row[0] for row in rows]
    first, last, failed, serving = np.array([row[2:] for row in rows], np.intp).reshape(-1, 4).T
    shelves = [disk.shelf for disk in owners]
    enclosures = {
        shelf: f"{shelf[0]}, {fleet.locate(disk).enclosure or shelf[1]}"
        for shelf, disk in dict(zip(shelves, owners, strict=True)).items()
        if shelf[1]
    }
    models = [disk.last.model for disk in owners]
    labels: dict[Trait, list[str | None]] = {
        "drive model": list(models),
        "purchase batch": list(map(_batch, owners)),
        "firmware": [
            row[1] and _of(model, row[1]) for model, row in zip(models, rows, strict=True)
        ],
        "enclosure": list(map(enclosures.get, shelves)),
        "rack": list(map(_rack, owners)),
    }
    names = {trait: sorted(set(filter(None, each))) for trait, each in labels.items()}

    # No spell is longer than a year, so one birthday at most splits it.
    born = np.array(list(map(_born, owners)), float)
    age = np.where(np.isnan(born), UNKNOWN, np.maximum(first - born, 0) // YEAR).astype(np.intp)
    birthday = born + (age + 1) * YEAR
    split = np.flatnonzero(birthday <= last)
    source = np.concatenate([np.arange(len(rows)), split])
    first, last = np.concatenate([first, birthday[split].astype(np.intp)]), last[source]
    last[split] = first[len(rows) :] - 1
    final = np.ones(len(source), bool)
    final[split] = False

    codes = {trait: _coded(labels[trait], names[trait])[source] for trait in labels}
    codes["age band"] = np.minimum(np.concatenate([age, age[split] + 1]), _OLDEST_BAND)
    is_ssd = np.array([kind_of(disk)[1] == "ssd" for disk in owners], bool)[source]
    ends = (failed[source] > 0) & final, (serving[source] > 0) & final
    return Spells(first, last, *ends, is_ssd, codes, {**names, "age band": _AGES})


def _by_firmware(
    fleet: Fleet, disks: Sequence[Disk]
) -> Iterator[tuple[Disk, str | None, int, int, bool, bool]]:
    """A disk counts from its first reading to its last, or to its failure."""
    start = fleet.day - YEAR + 1
    for disk in disks:
        last = disk.last
        end = disk.failure.day if disk.failure else last.day
        if end < start:
            continue
        first = min(max(start, last.first_day), end)
        # One that was failing when first read did so at an unknown time.
        failed, serving = disk.failure is not None and end > last.first_day, disk.closing is None
        if stints := fleet.firmwares.get(last.id):
            for ran, since, until in firmware.spans(stints, first, end):
                yield disk, ran, since, until, failed and until == end, serving and until == end
        else:
            yield disk, last.firmware, first, end, failed, serving


def _coded(labels: Sequence[str | None], names: Sequence[str]) -> Indices:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    return np.array([numbers.get(label, UNKNOWN) for label in labels], np.intp)


def _born(disk: Disk) -> int | None:
    """The day from which its age counts: by its own clock or, failing that, its purchase."""
    if (years := disk.years_on) is not None:
        return disk.last.day - round(years * YEAR)
    return disk.listing.purchase_date if disk.listing else None


def _batch(disk: Disk) -> str | None:
    listing = disk.listing
    return listing and _batch_name(listing.purchase_order, listing.supplier, listing.purchase_date)


@cache
def _batch_name(order: str | None, supplier: str | None, day: int | None) -> str | None:
    """Its order or, failing that, its month."""
    name = order or (None if day is None else f"bought {to_date(day):%Y-%m}")
    return f"{name or 'bought'} from {supplier}" if supplier else name


def _rack(disk: Disk) -> str | None:
    rack = disk.listing.rack if disk.listing else None
    return _of(disk.site, rack) if rack and disk.site else rack


@cache
def _of(whole: str, part: str) -> str:
    """One string for the thousands of disks that share it, which is hashed only once."""
    return f"{whole}, {part}"
