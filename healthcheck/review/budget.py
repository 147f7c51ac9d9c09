"""The disks and the money that the coming months will take, by kind and site."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import log
from statistics import median

import numpy as np

from healthcheck.numeric import Floats
from healthcheck.plan import spares
from healthcheck.plan.spares import ASSUMED_ANNUAL_RATE, Need, SpareKind
from healthcheck.review.draws import DRAWS, generator, summed_up
from healthcheck.review.spells import YEAR, Spells
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet

# A drive model's rate changes as it ages, so service of this many days ago counts half.
_HALF_LIFE = 90
# How far one model's rate drifts by itself, as a multiple of the drift that all models share.
_OWN_DRIFT = 1.4
# Until the ledger knows better: the extra disks that following the plan takes for each failure,
# and the number of failures that this guess is worth.
ASSUMED_SWAPS, _GUESS_WORTH = 0.5, 10


@dataclass(frozen=True, slots=True)
class Demand:
    """What some disks will take. `disks` sums `listed` now, `failures`, `swaps` and `worn` out.

    `covered` of them fail under warranty, and cost nothing. `unpriced` ones are not in `money`.
    """

    kind: str | None
    site: str | None
    in_service: int
    listed: int
    failures: Need
    swaps: float
    worn: int
    covered: float
    disks: Need
    unpriced: float
    money: Need | None


@dataclass(frozen=True, slots=True)
class Budget:
    """`lines` has each kind at each site. Intervals do not add up, so each sum has its own."""

    total: Demand
    by_kind: tuple[Demand, ...]
    by_site: tuple[Demand, ...]
    lines: tuple[Demand, ...]


@dataclass(frozen=True, slots=True)
class _Lot:
    """The disks of one model at one site, and each simulated outcome for them."""

    kind: str
    site: str
    in_service: int
    listed: int
    worn: int
    price: float | None
    failures: Floats
    swaps: Floats
    covered: Floats

    @property
    def disks(self) -> Floats:
        return self.listed + self.worn + self.failures + self.swaps


def forecast_budget(
    fleet: Fleet,
    disks: Sequence[Disk],
    spells: Spells,
    *,
    days: int = YEAR,
    listed: Collection[int] = (),
    wearing_out: Collection[int] = (),
    swaps_and_failures: tuple[int, int] = (0, 0),
) -> Budget | None:
    """Assumes that each disk is replaced by one of its own model.

    `swaps_and_failures` are the preventive swaps and the failures that the ledger has seen so far.
    """
    groups = defaultdict(list)
    for disk in disks:
        if disk.in_service:
            groups[spares.kind_of(disk), disk.site or "", disk.last.model].append(disk)
    if not groups:
        return None
    random, prices, lots = generator(), _prices(fleet, disks), []
    rates = _rates(
        spells, fleet.day, {(m, kind[1] == "ssd") for kind, _, m in groups}, days, random
    )
    swapped, failed = swaps_and_failures
    ratio = random.gamma(swapped + ASSUMED_SWAPS * _GUESS_WORTH, 1 / (failed + _GUESS_WORTH), DRAWS)
    for (kind, site, model), own in sorted(groups.items(), key=lambda pair: str(pair[0])):
        mean = rates[model, kind[1] == "ssd"] * len(own) * days / YEAR
        failures, cover = random.poisson(mean), [_days_covered(d, fleet.day) for d in own]
        due = [(d, left) for d, left in zip(own, cover, strict=True) if d.last.id in listed]
        claimable = sum(d.failure is not None and left > 0 for d, left in due)
        share = sum(min(left, days) for left in cover) / days / len(own)
        lots.append(
            _Lot(
                spares.kind_label(*kind),
                site,
                len(own),
                len(due),
                sum(d.last.id in wearing_out and d.last.id not in listed for d in own),
                prices.get((kind, site), prices.get((kind, None))),
                failures.astype(float),
                random.poisson(mean * ratio).astype(float),
                random.binomial(failures, share).astype(float) + claimable,
            )
        )
    return Budget(
        _demand(None, None, lots),
        _by(lots, lambda lot: (lot.kind, None)),
        _by(lots, lambda lot: (None, lot.site)),
        _by(lots, lambda lot: (lot.kind, lot.site)),
    )


def _rates(
    spells: Spells,
    today: int,
    models: Iterable[tuple[str, bool]],
    days: int,
    random: np.random.Generator,
) -> dict[tuple[str, bool], Floats]:
    """Each model's annual rate, drawn towards its medium's with the weight of one failure."""
    newest, decay = int(spells.last.max(initial=today - YEAR)), log(2) / _HALF_LIFE
    early, late = (np.exp(decay * (day - newest)) for day in (spells.first - 1, spells.last))
    years, failures = (late - early) / decay / YEAR, late * spells.failed
    # Load, heat and habits of swapping are shared, so all models drift together.
    shared = _drifted(spares.drift(days), random)
    numbers = {name: number for number, name in enumerate(spells.names["drive model"])}
    rates: dict[tuple[str, bool], Floats] = {}
    for model, is_ssd in sorted(models):
        alike = spells.is_ssd == is_ssd
        usual = (failures[alike].sum() + 1) / (years[alike].sum() + 1 / ASSUMED_ANNUAL_RATE)
        own = spells.codes["drive model"] == numbers.get(model, len(numbers))
        rate = random.gamma(failures[own].sum() + 1, 1 / (years[own].sum() + 1 / usual), DRAWS)
        rates[model, is_ssd] = rate * shared * _drifted(_OWN_DRIFT * spares.drift(days), random)
    return rates


def _drifted(spread: float, random: np.random.Generator) -> Floats:
    """Factors with a mean of 1 and this standard deviation."""
    return random.gamma(spread**-2, spread**2, DRAWS)


def _days_covered(disk: Disk, today: int) -> int:
    end = disk.listing.warranty_end if disk.listing else None
    return 0 if end is None else max(end - today + 1, 0)


def _prices(fleet: Fleet, disks: Sequence[Disk]) -> Mapping[spares.Stockroom, float]:
    """The price in the settings or else the median paid in the year up to the latest purchase."""
    paid: dict[SpareKind, list[tuple[int, float]]] = defaultdict(list)
    for disk in disks:
        if disk.listing and disk.listing.unit_cost:
            bought = disk.listing.purchase_date or 0
            paid[spares.kind_of(disk)].append((bought, disk.listing.unit_cost))
    prices: dict[spares.Stockroom, float] = {}
    for kind, purchases in paid.items():
        since = max(purchases)[0] - YEAR
        prices[kind, None] = median(cost for day, cost in purchases if day >= since)
    for item in fleet.settings.stock:
        if item.unit_cost is not None:
            prices[spares.kind_stocked(item), item.site] = item.unit_cost
    return prices


def _by(
    lots: Sequence[_Lot], key: Callable[[_Lot], tuple[str | None, str | None]]
) -> tuple[Demand, ...]:
    groups = defaultdict(list)
    for lot in lots:
        groups[key(lot)].append(lot)
    found = (_demand(*names, own) for names, own in groups.items())
    return tuple(sorted(found, key=lambda demand: -demand.disks.expected))


def _demand(kind: str | None, site: str | None, lots: Sequence[_Lot]) -> Demand:
    costs = [(lot.disks - lot.covered) * lot.price for lot in lots if lot.price is not None]
    return Demand(
        kind=kind,
        site=site or None,
        in_service=sum(lot.in_service for lot in lots),
        listed=sum(lot.listed for lot in lots),
        failures=summed_up(np.sum([lot.failures for lot in lots], axis=0)),
        swaps=sum(float(lot.swaps.mean()) for lot in lots),
        worn=sum(lot.worn for lot in lots),
        covered=sum(float(lot.covered.mean()) for lot in lots),
        disks=summed_up(np.sum([lot.disks for lot in lots], axis=0)),
        unpriced=sum(float((lot.disks - lot.covered).mean()) for lot in lots if lot.price is None),
        money=summed_up(np.sum(costs, axis=0)) if costs else None,
    )
