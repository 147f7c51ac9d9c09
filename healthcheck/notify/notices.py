"""Short messages between reports, once for each event."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal
from uuid import uuid4

from healthcheck import clock
from healthcheck.notify import chat
from healthcheck.notify.compose import compose
from healthcheck.notify.letters import team_arrays
from healthcheck.notify.posts import notice_post
from healthcheck.notify.views import NoticeView
from healthcheck.plan.actions import Action
from healthcheck.plan.exposure import Exposure
from healthcheck.plan.findings import Finding
from healthcheck.report.situation import Situation
from healthcheck.report.views import troubles
from healthcheck.report.views.outlook import roughness
from healthcheck.report.views.swaps import swap_row
from healthcheck.state.coverage import ArrayCoverage, Coverage
from healthcheck.state.hosts import Host
from healthcheck.store import notices, outbox
from healthcheck.store.database import Store
from healthcheck.store.outbox import Letter
from healthcheck.words import count, named_or_counted

_Write = Callable[[NoticeView, str], Letter]
# A host that is only restarting answers again within this.
_HOST_DOWN_FOR = 7 * clock.HOUR
_HEADLINES = {
    "failed": ("disk has failed", "disks have failed"),
    "listed": ("disk has joined the work list", "disks have joined the work list"),
    "exposed": ("RAID group is exposed", "RAID groups are exposed"),
    "pressing": ("finding needs a look now", "findings need a look now"),
    "silent": ("array is silent", "arrays are silent"),
    "unheard": ("host is not answering", "hosts are not answering"),
}


@dataclass(frozen=True, slots=True)
class News:
    """`keys` name each stage that it has reached. It is told when any of them is new."""

    kind: Literal["failed", "listed", "exposed", "pressing", "silent", "unheard"]
    array: str
    keys: Sequence[str]
    subject: Action | Exposure | Finding | ArrayCoverage | Host


def take_new(store: Store, situation: Situation) -> list[News]:
    """The whole fleet's events that nobody has been told of. From now on they count as told."""
    events = list(_events(situation))
    new = notices.observe(store, {key for event in events for key in event.keys}, clock.now())
    return [event for event in events if not new.isdisjoint(event.keys)]


def queue_notices(store: Store, situation: Situation, joined: Collection[int]) -> int:
    """One message to each audience for all that is new to it. Returns the number of events.

    `joined` are the disks whose actions have just been opened.
    """
    audiences = list(_audiences(situation))
    if not audiences:
        return 0
    with store.write():
        events = take_new(store, situation) + [
            News("listed", action.disk.array, (), action)
            for action in situation.work
            if action.disk.last.id in joined and action.concern.cause != "failed"
        ]
        for own, write in audiences:
            if theirs := [event for event in events if own is None or event.array in own]:
                arrays = tuple(a for a in situation.coverage.arrays if own is None or a.name in own)
                notice = notice_view(situation, theirs, replace(situation.coverage, arrays=arrays))
                outbox.add(store, [write(notice, f"notice:{uuid4()}")], clock.now())
    return len(events)


def _audiences(situation: Situation) -> Iterator[tuple[Collection[str] | None, _Write]]:
    """The arrays that each may hear about, or None for all, and how to write to it."""
    settings, email = situation.plan.settings, situation.plan.settings.email
    if email.notices:
        if email.to:
            yield None, partial(_letter, situation, to=email.to)
        for team in email.teams:
            yield team_arrays(situation, team), partial(_letter, situation, to=team.to)
    for name, channel in chat.listeners(settings, "notices").items():
        own = None if channel.whole_fleet else team_arrays(situation, channel)
        yield own, partial(notice_post, situation, to=name)


def _events(situation: Situation) -> Iterator[News]:
    for action in situation.work:
        if action.concern.cause == "failed":
            yield News("failed", action.disk.array, [f"failed:{action.disk.last.id}"], action)
    for exposure in situation.exposures:
        # Every swap leaves its group one short until the rebuild ends, and that is no news.
        if not exposure.planned:
            yield News("exposed", exposure.view.array, _stages(exposure), exposure)
    for finding in situation.findings:
        first = finding.disks[0]
        if finding.pressing:
            which = first.shelf if finding.kind == "incident" else first.last.id
            yield News("pressing", first.array, [f"{finding.kind}:{which}"], finding)
    for array in situation.coverage.arrays:
        if array.silent:
            yield News("silent", array.name, [f"silent:{array.name}"], array)
        for host in array.failing_hosts if not array.silent else ():
            if host.at and situation.plan.fleet.moment - (host.complete_at or 0) > _HOST_DOWN_FOR:
                yield News("unheard", array.name, [f"unheard:{array.name}:{host.name}"], host)


def _stages(exposure: Exposure) -> list[str]:
    """Each further member that a group loses is news, and so is its failure. A recovery is not."""
    view, group = exposure.view, exposure.view.group
    stages: list[object] = [False, True, *range(2, len(exposure.down) + 1)][
        : len(exposure.down) + 1
    ]
    stages += ["failed"] * (group.state == "failed") + ["damaged"] * bool(group.damage)
    # Hosts reuse names such as md0.
    owner = group.domain or f"{view.array}:{view.host}"
    return [f"exposed:{owner}:{group.name}:{stage}" for stage in stages]


def _letter(situation: Situation, notice: NoticeView, key: str, to: Sequence[str]) -> Letter:
    return compose(
        situation.plan.settings,
        key,
        to,
        notice.headline,
        template="notice",
        context={"notice": notice},
        simulated=situation.simulated,
    )


def notice_view(situation: Situation, events: Sequence[News], coverage: Coverage) -> NoticeView:
    """`coverage` is of the arrays that its readers may hear about."""
    fleet = situation.plan.fleet
    found: dict[str, list[Any]] = {
        kind: [event.subject for event in events if event.kind == kind] for kind in _HEADLINES
    }
    numbers = {action.key: number for number, action in enumerate(situation.work, 1)}
    urgent = found["failed"] or found["exposed"] or found["pressing"]
    limits = situation.limits if coverage == situation.coverage else ()
    return NoticeView(
        headline=_headline(events),
        tone="alert" if urgent else "act" if found["listed"] else "stale",
        at=clock.stamp(fleet.moment),
        coverage=troubles.coverage_line(coverage, limits),
        failed=tuple(swap_row(numbers[action.key], action) for action in found["failed"]),
        listed=tuple(swap_row(numbers[action.key], action) for action in found["listed"]),
        exposed=tuple(troubles.exposure_row(exposure, fleet) for exposure in found["exposed"]),
        pressing=tuple(troubles.finding_row(finding, fleet) for finding in found["pressing"]),
        silent=tuple(map(troubles.silent_array, found["silent"])),
        unheard=tuple(map(troubles.host_row, found["unheard"])),
        roughness=roughness(situation),
    )


def _headline(events: Sequence[News]) -> str:
    headlines = []
    for kind, wordings in _HEADLINES.items():
        if arrays := [event.array for event in events if event.kind == kind]:
            where = named_or_counted(sorted(set(arrays)), "array")
            headlines.append(f"{count(len(arrays), *wordings)} ({where})")
    return "; ".join(headlines)
