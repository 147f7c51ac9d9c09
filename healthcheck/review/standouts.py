"""Groups of disks that fail more than their peers, by more than chance would explain.

A drive model's peers are the other hard disks, or the other SSDs. Any other group's peers are disks
of the same model outside it, so that a rack is not blamed for the model that fills it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import lgamma

import numpy as np

from healthcheck.numeric import Floats, Indices, Mask
from healthcheck.review.spells import UNKNOWN, Spells, Trait

# The chance that a review of a fleet with no bad group names one all the same.
FALSE_ALARMS = 0.05
_FEWEST_FAILURES = 3
_MOST_SET_APART = 12
_MODEL: Trait = "drive model"


@dataclass(frozen=True, slots=True)
class Standout:
    """`expected` failures are at its peers' rate, and `luck` is the chance of so many at that rate.

    `overlaps` are groups that also look bad, but only through the disks that they share with it.
    """

    trait: Trait
    name: str
    in_service: int
    failures: int
    expected: float
    luck: float
    overlaps: tuple[tuple[Trait, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Comparison:
    """`compared` counts the groups of each trait that had peers. The most excess comes first."""

    compared: Mapping[Trait, int]
    standouts: tuple[Standout, ...]


@dataclass(frozen=True, slots=True)
class _Cells:
    """Each group within each set of peers: its own totals, and those of the whole set."""

    group: Indices
    years: Floats
    failures: Floats
    all_years: Floats
    all_failures: Floats


def compare(spells: Spells) -> Comparison:
    cells = {trait: _cells(spells, trait, _peers(spells, trait)) for trait in spells.codes}
    compared = {t: len(np.unique(each.group)) for t, each in cells.items() if len(each.group)}
    # Each trait gets an equal share of the false alarms, and splits it among its groups.
    limits = {trait: FALSE_ALARMS / len(compared) / groups for trait, groups in compared.items()}
    found = [s for t in compared for s in _beyond_chance(spells, t, cells[t], limits[t])]
    named = _apart(spells, [s for s in found if s.trait != _MODEL], limits)
    for model in (standout for standout in found if standout.trait == _MODEL):
        causes = (
            number
            for number, group in enumerate(named)
            if group.trait != _MODEL and _explains(spells, group, model, limits[_MODEL])
        )
        if (cause := next(causes, None)) is None:
            named.append(model)
        else:
            overlaps = ((model.trait, model.name), *named[cause].overlaps)
            named[cause] = replace(named[cause], overlaps=overlaps)
    return Comparison(compared, tuple(sorted(named, key=lambda s: s.expected - s.failures)))


def _apart(spells: Spells, found: list[Standout], limits: Mapping[Trait, float]) -> list[Standout]:
    """Names the surest group, then tests the rest again with its effect taken out, and so on.

    For that, its members are compared only with each other, and so are the disks outside it.
    """
    named: list[Standout] = []
    peers = spells.codes[_MODEL]
    while found and len(named) < _MOST_SET_APART:
        surest, *rest = sorted(found, key=lambda standout: standout.luck)
        peers = np.unique(2 * peers + _members(spells, surest), return_inverse=True)[1]
        left = {
            (trait, standout.name)
            for trait in {standout.trait for standout in rest}
            for standout in _beyond_chance(
                spells, trait, _cells(spells, trait, peers), limits[trait]
            )
        }
        found = [standout for standout in rest if (standout.trait, standout.name) in left]
        explained = tuple((s.trait, s.name) for s in rest if (s.trait, s.name) not in left)
        named.append(replace(surest, overlaps=explained))
    return named + found


def _explains(spells: Spells, group: Standout, model: Standout, limit: float) -> bool:
    """Whether a model stands out only through a group that is the smaller part of it."""
    own = _members(spells, model)
    shared = own & _members(spells, group)
    if not 0 < spells.years[shared].sum() < spells.years[own].sum() / 2:
        return False
    cells = _cells(spells, _MODEL, np.where(shared, UNKNOWN, _peers(spells, _MODEL)))
    return all(s.name != model.name for s in _beyond_chance(spells, _MODEL, cells, limit))


def _peers(spells: Spells, trait: Trait) -> Indices:
    return spells.is_ssd.astype(np.intp) if trait == _MODEL else spells.codes[_MODEL]


def _members(spells: Spells, group: Standout) -> Mask:
    return np.equal(spells.codes[group.trait], spells.names[group.trait].index(group.name))


def _cells(spells: Spells, trait: Trait, peers: Indices) -> _Cells:
    years, codes = spells.years, spells.codes[trait]
    known = (codes != UNKNOWN) & (peers != UNKNOWN) & (years > 0)
    years, failed, peers = years[known], spells.failed[known], peers[known]
    width = int(peers.max(initial=0)) + 1
    keys, cell = np.unique(codes[known] * width + peers, return_inverse=True)
    group, among = np.divmod(keys, width)
    has_peers = np.bincount(among)[among] > 1
    own = (np.bincount(cell, each)[has_peers].astype(float) for each in (years, failed))
    whole = (np.bincount(peers, each)[among][has_peers].astype(float) for each in (years, failed))
    return _Cells(group[has_peers], *own, *whole)


def _beyond_chance(spells: Spells, trait: Trait, cells: _Cells, limit: float) -> Iterator[Standout]:
    share = cells.years / cells.all_years
    observed = np.bincount(cells.group, cells.failures)
    fair = np.bincount(cells.group, cells.all_failures * share)
    for group in np.flatnonzero((observed >= _FEWEST_FAILURES) & (observed > fair)).tolist():
        own, failures = cells.group == group, int(observed[group])
        luck = _at_least(failures, cells.all_failures[own].astype(np.intp), share[own])
        if luck < limit:
            # Mantel and Haenszel's ratio of rates, which a set with few peers cannot sway.
            theirs = ((cells.all_failures - cells.failures) * share)[own].sum()
            ours = (cells.failures * (1 - share))[own].sum()
            serving = int(spells.serving[spells.codes[trait] == group].sum())
            name = spells.names[trait][group]
            yield Standout(trait, name, serving, failures, float(failures * theirs / ours), luck)


def _at_least(failures: int, totals: Indices, shares: Floats) -> float:
    """The chance of so many, if each set's failures fell on its disks in proportion to service."""
    # Written out, because the weekly report comes here and would wait for SciPy to load.
    chances = np.ones(1)
    for total, share in zip(totals.tolist(), shares.tolist(), strict=True):
        counts = np.arange(total + 1)
        factorials = np.array([lgamma(count + 1) for count in range(total + 1)])
        ways = factorials[-1] - factorials - factorials[::-1]
        binomial = np.exp(ways + counts * np.log(share) + counts[::-1] * np.log1p(-share))
        chances = np.convolve(chances, binomial)
    return float(chances[failures:].sum())
