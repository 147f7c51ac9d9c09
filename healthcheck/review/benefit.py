"""What the preventive swaps bought. Nobody sees a swapped disk's future, so it is an estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from healthcheck.plan.planner import Plan
from healthcheck.plan.spares import Need
from healthcheck.review.draws import DRAWS, generator, summed_up
from healthcheck.review.warranty import Followups, verdict_on
from healthcheck.state.disks import Disk

# How far all risks may be off together, as the spread of the log of their odds. Nine times in ten
# that is within a factor of 2.
_SPREAD = 0.42


@dataclass(frozen=True, slots=True)
class PreventiveSwap:
    """`risk` is the last one given before the swap, or None where a rule listed the disk."""

    disk: Disk
    day: int
    risk: float | None
    verdict: str | None


@dataclass(frozen=True, slots=True)
class Benefit:
    """`avoided` failures are those of the next 30 days. The other swaps were `wasted`, or early."""

    swaps: tuple[PreventiveSwap, ...]
    avoided: Need
    wasted: Need


def measure_benefit(plan: Plan, swapped: Sequence[Disk], followups: Followups) -> Benefit | None:
    """A test's verdict replaces the risk. SSDs that had reached their rated life do not count."""
    swaps = []
    for disk in swapped:
        day = disk.removed_on or plan.fleet.day
        said = [mention for mention in plan.ledger.mentions(disk.last.id) if mention.day <= day]
        if said and said[-1].finding == "at_risk":
            swaps.append(PreventiveSwap(disk, day, said[-1].risk, verdict_on(disk, followups)))
    if not swaps:
        return None
    # A rule gives no percentage, so its disk counts at the least risk that is worth a swap.
    least = 1 / plan.settings.plan.cost_ratio
    risks = [swap.risk or least for swap in swaps if swap.verdict is None]
    likely = failures_avoided(risks)
    sure, total = sum(swap.verdict == "faulty" for swap in swaps), len(swaps)
    avoided = Need(likely.expected + sure, likely.low + sure, likely.high + sure)
    wasted = Need(total - avoided.expected, total - avoided.high, total - avoided.low)
    return Benefit(tuple(sorted(swaps, key=lambda swap: -swap.day)), avoided, wasted)


def failures_avoided(risks: Sequence[float]) -> Need:
    """How many disks with these 30-day risks would have failed."""
    random = generator()
    level = random.lognormal(0, _SPREAD, DRAWS)
    failed = np.zeros(DRAWS)
    for risk in risks:
        failed += random.random(DRAWS) < risk * level / (1 - risk + risk * level)
    spread = summed_up(failed)
    return Need(sum(risks), spread.low, spread.high)
