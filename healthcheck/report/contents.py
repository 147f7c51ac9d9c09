"""The report as data. Every format is rendered from this and adds no judgement of its own."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from healthcheck.plan.actions import Action
from healthcheck.plan.spares import Spares
from healthcheck.report.evidence import Course
from healthcheck.report.situation import Situation
from healthcheck.report.verdict import without_advice
from healthcheck.review.pulse import Beat
from healthcheck.review.track_record import LastWeek, TrackRecord
from healthcheck.review.warranty import EndingCover, WarrantyCase
from healthcheck.state.disks import Disk
from healthcheck.state.groups import GroupView

if TYPE_CHECKING:
    from healthcheck.review.standouts import Standout


@dataclass(frozen=True, slots=True)
class Scope:
    """The disks in any of these arrays or sites. With neither, the fleet."""

    arrays: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.arrays or self.sites)

    def __str__(self) -> str:
        names = [*(f"site {site}" for site in self.sites), *(f"array {a}" for a in self.arrays)]
        return ", ".join(names) or "whole fleet"


WHOLE_FLEET = Scope()


@dataclass(frozen=True, slots=True)
class Card:
    number: int
    action: Action
    course: Course
    groups: tuple[GroupView, ...]
    warranty: str | None


@dataclass(frozen=True)
class Report(Situation):
    """What to do now, with the evidence and the statistics behind it.

    `disks` are all in scope, in service or not. `gaps` are what is not known and could be.
    """

    as_of: date
    scope: Scope
    capacity: int
    cards: tuple[Card, ...]
    cleared: tuple[Disk, ...]
    raid_known: bool
    spares: tuple[Spares, ...]
    last_week: LastWeek | None
    record: TrackRecord | None
    pulse: tuple[Beat, ...]
    closing_claims: tuple[WarrantyCase, ...]
    ending_cover: tuple[EndingCover, ...]
    gaps: tuple[str, ...]
    disks: tuple[Disk, ...]

    @property
    def doubt(self) -> str | None:
        """What the verdict says against the data, without its advice."""
        return without_advice(self.verdict) if self.tone == "stale" else None

    @cached_property
    def new_standouts(self) -> tuple["Standout", ...]:
        """Worked out on first use, since only the printed report has room for them."""
        since = self.last_week.day if self.last_week else 0
        if not any(disk.failure and disk.failure.day >= since for disk in self.disks):
            return ()
        from healthcheck.review.answers import new_standouts

        return tuple(new_standouts(self.plan, self.disks))

    def withdrawn(self) -> "Report":
        """What is left of it once it is out of date: no `safe`, and no all-clear."""

        def unvouched(actions: tuple[Action, ...]) -> tuple[Action, ...]:
            return tuple(replace(action, safety=action.safety.withdrawn()) for action in actions)

        work = unvouched(self.work)
        return replace(
            self,
            tone="stale" if self.tone == "calm" else self.tone,
            work=work,
            backlog=unvouched(self.backlog),
            deferred=unvouched(self.deferred),
            cards=tuple(replace(card, action=work[card.number - 1]) for card in self.cards),
        )
