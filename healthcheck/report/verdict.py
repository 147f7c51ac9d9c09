"""The one sentence that heads the report and the mail. Doubt about the data always comes first."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from healthcheck.clock import DAY, to_date
from healthcheck.plan.actions import Action
from healthcheck.state.coverage import Coverage
from healthcheck.words import count, series, share

Tone = Literal["stale", "alert", "act", "calm"]
_MOST_NAMED = 3
_AFTER_THE_DOUBT = "; of the disks we know,"


def verdict(
    coverage: Coverage,
    work: Sequence[Action],
    *,
    today: int,
    exposed: int,
    findings: int,
    held: int,
    unjudged: int,
    unscored: int,
) -> tuple[Tone, str]:
    if coverage.newest is None:
        return "stale", "No data: no disk has been read yet, so nothing is known of their health."
    if not coverage.arrays:
        return "stale", "Out of service: no disk here is in use any more."
    if not coverage.fresh and not any(action.disk.trouble for action in work):
        newest = coverage.newest // DAY
        age = f", {count(today - newest, 'day')} before this report" if today > newest else ""
        return "stale", (
            f"Stale data: no disk in service has a current reading, and the newest is from "
            f"{to_date(newest)}{age}, so nothing here shows their health now."
        )
    extras = [
        count(exposed, "RAID group is", "RAID groups are") + " exposed" if exposed else "",
        count(findings, "finding needs", "findings need") + " a look" if findings else "",
        count(held, "swap is", "swaps are") + " put off" if held and not work else "",
    ]
    advice = "; ".join(filter(None, [_swaps(work), series([e for e in extras if e])])) + "."
    if doubts := _doubts(coverage, unjudged):
        return "stale", f"Incomplete data: {series(doubts)}{_AFTER_THE_DOUBT} {advice}"
    if not work and not coverage.enough(coverage.current - unjudged - unscored):
        waiting = count(unscored, "disk is", "disks are")
        return "stale", f"Incomplete data: {waiting} not scored yet; of the others, {advice}"
    urgent = exposed or any(action.concern.cause == "failed" for action in work)
    tone: Tone = "alert" if urgent else "act" if work or findings or held else "calm"
    return tone, advice[0].upper() + advice[1:]


def without_advice(sentence: str) -> str:
    return sentence.partition(_AFTER_THE_DOUBT)[0].rstrip(".") + "."


def _doubts(coverage: Coverage, unjudged: int) -> list[str]:
    heard = [array for array in coverage.arrays if not array.silent]
    doubts = [
        _named([array.name for array in coverage.silent], "array is silent", "arrays are silent"),
        _named(
            [f"{host.title}: {host.outcome}" for array in heard for host in array.failing_hosts],
            "host is not answering in full",
            "hosts are not answering in full",
        ),
        _named(
            [
                *(f"{layer} on {host.title}" for a in heard for host, layer in a.unread_layers),
                *(f"{view.group.name} of {a.name}" for a in heard for view in a.unclear_groups),
            ],
            "RAID state is unknown",
            "RAID states are unknown",
        ),
        _named(
            [array.name for array in coverage.arrays if array.hidden],
            "array has disks hidden behind a volume",
            "arrays have disks hidden behind volumes",
        ),
    ]
    if not coverage.enough(coverage.fresh):
        fresh = share(coverage.fresh, coverage.expected)
        doubts.append(f"only {fresh} of disks were read in the last {coverage.stale_hours} hours")
    elif not coverage.enough(coverage.fresh - (undated := sum(a.undated for a in heard))):
        doubts.append(f"{count(undated, 'disk is', 'disks are')} known only from undated files")
    elif not coverage.enough(coverage.current):
        current = share(coverage.current, coverage.expected)
        doubts.append(f"only {current} of disks were read at the latest attempt")
    elif not coverage.enough(coverage.current - unjudged):
        doubts.append(f"{count(unjudged, 'disk gives', 'disks give')} no health data")
    return list(filter(None, doubts))


def _named(names: Sequence[str], one: str, many: str) -> str:
    if not names:
        return ""
    return count(len(names), one, many) + f" ({series(names)})" * (len(names) <= _MOST_NAMED)


def _swaps(work: Sequence[Action]) -> str:
    if not work:
        return "no disk needs replacing this week"
    causes = Counter(action.concern.cause for action in work)
    parts = [
        f"{causes[c]:,} {c.replace('_', ' ')}"
        for c in ("failed", "at_risk", "wearing_out")
        if causes[c]
    ]
    return f"replace {count(len(work), 'disk')} this week ({', '.join(parts)})"
