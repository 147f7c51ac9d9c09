"""How far each swap has come, from its `safe` until its groups have recovered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from collectors.records import OUT_OF_USE, Group, Member
from healthcheck.clock import DAY
from healthcheck.state.disks import Disk, Timelines
from healthcheck.state.groups import Groups, GroupView, Seat
from healthcheck.state.swaps import HOLD_LASTS, UNWATCHED
from healthcheck.store import checks, raid
from healthcheck.store.checks import Hold
from healthcheck.store.database import Store
from healthcheck.store.events import STANDINGS

FOLLOWED_FOR = 30 * DAY
LONGEST_REBUILD = 7 * DAY
# `rebuilt` is the end of a swap whose group has some other trouble.
Stage = Literal[
    "cleared", "set_aside", "wrong_pull", "pulled", "fitted", "rebuilding", "rebuilt", "recovered"
]
Mending = Literal["unread", "failed", "waiting", "rebuilding", "rebuilt", "whole"]
_Pair = tuple[GroupView, GroupView]


@dataclass(frozen=True, slots=True)
class Recovery:
    """One of the disk's groups, when the disk was cleared and as last seen."""

    before: GroupView
    now: GroupView
    mending: Mending

    @property
    def is_over(self) -> bool:
        return self.mending in ("rebuilt", "whole")


@dataclass(frozen=True, slots=True)
class Swap:
    """`hold` is the latest that was taken on the disk, and `held` says whether it is still open.

    `left_at` is when it was first seen or recorded to be gone. `out_at` is the same or, until then,
    when it was taken out of use. `strays` are other disks that left while someone was at the rack.
    """

    hold: Hold
    held: bool
    disk: Disk
    recoveries: tuple[Recovery, ...]
    out_at: int | None
    left_at: int | None
    newcomer: Disk | None
    strays: tuple[Disk, ...]

    @property
    def seats(self) -> list[Seat]:
        """Its seats when it was cleared."""
        views = (recovery.before for recovery in self.recoveries)
        return [(v, m) for v in views for m in v.group.members if m.disk_id == self.disk.last.id]

    @property
    def unjoined(self) -> list[Recovery]:
        """Those whose group has not taken the new disk."""
        new = self.newcomer.last.id if self.newcomer else None
        return [r for r in self.recoveries if new not in r.now.disk_ids and r.mending != "rebuilt"]

    @property
    def stage(self) -> Stage:
        mendings = {recovery.mending for recovery in self.recoveries}
        if self.strays:
            return "wrong_pull"
        if self.left_at is None:
            return "set_aside" if self.out_at else "cleared"
        if mendings <= {"whole", "rebuilt"} and not self._lacks_its_spare:
            return "rebuilt" if "rebuilt" in mendings else "recovered"
        if "rebuilding" in mendings and mendings <= {"rebuilding", "whole", "rebuilt"}:
            return "rebuilding"
        return "fitted" if self.newcomer else "pulled"

    @property
    def under_way(self) -> bool:
        return self.stage not in ("rebuilt", "recovered")

    @property
    def stalled(self) -> list[Recovery]:
        """The groups that a poll, long after the disk went out of use, still shows without it."""
        patience = {"waiting": HOLD_LASTS, "failed": 0, "rebuilding": LONGEST_REBUILD}
        return [
            recovery
            for recovery in self.recoveries
            if self.out_at
            and recovery.mending in patience
            and recovery.now.at >= self.out_at + patience[recovery.mending]
        ]

    @property
    def _lacks_its_spare(self) -> bool:
        """A group can be whole on its spare before the new disk is in. That is awaited a day."""
        given_up = self.disk.state == "retired"
        return not given_up and any(r.now.at < (self.left_at or 0) + DAY for r in self.unjoined)


def follow(
    store: Store,
    holds: Iterable[Hold],
    held: Collection[Hold],
    disks: Mapping[int, Disk],
    timelines: Timelines,
    groups: Groups,
    until: int,
) -> dict[int, Swap]:
    """By disk. A hold that ended with nothing done is no swap."""
    newest = {
        hold.disk_id: hold
        for hold in holds
        if hold.disk_id in disks and (hold.at > until - FOLLOWED_FOR or hold in held)
    }
    follower = _Follower(store, newest, disks, timelines, groups, until)
    found = (follower.swap(hold, hold in held) for hold in newest.values())
    return {s.hold.disk_id: s for s in found if s.held or s.out_at or s.strays}


@dataclass(frozen=True)
class _Follower:
    store: Store
    holds: Mapping[int, Hold]
    disks: Mapping[int, Disk]
    timelines: Timelines
    groups: Groups
    until: int

    def swap(self, hold: Hold, held: bool) -> Swap:
        disk = self.disks[hold.disk_id]
        before = [GroupView(*seen) for seen in checks.held_groups(self.store, hold)]
        # A volume that is only this disk is not rebuilt: it goes with it.
        before = [view for view in before if not view.group.passed_on]
        left_at = self._left_at(disk, hold)
        pairs = [(view, now) for view in before if (now := self._as_last_seen(view))]
        newcomer = None
        if left_at or disk.trouble == "absent":
            newcomer = self._newcomer(disk, hold, [now for _, now in pairs])
            left_at = left_at or self._during(hold, newcomer and newcomer.last.first_at)
        out_at = left_at or self._set_aside_at(disk, hold, pairs)
        recoveries = tuple(Recovery(*pair, self._mending(disk, *pair, out_at)) for pair in pairs)
        # Once its groups have come through, what else leaves the array is another matter.
        settled = left_at and all(recovery.mending == "whole" for recovery in recoveries)
        strays = () if settled else tuple(self._strays(disk, hold, left_at))
        # The release's holds kept no groups, so nothing can be said of their rebuilds.
        out_at = out_at if before else None
        return Swap(hold, held, disk, recoveries, out_at, left_at, newcomer, strays)

    def _left_at(self, disk: Disk, hold: Hold) -> int | None:
        moments = [disk.closing.at] if disk.closing else []
        if disk.closing or disk.trouble == "absent":
            timeline = self.timelines.get(disk.last.id, ())
            gone = [e.moment for e in timeline if e.kind == "vanished"]
            # A dead disk may have dropped off its bus before anyone came for it.
            moments += [max(at, hold.at) for at in gone[-1:] if at > hold.at or disk.closing]
        return self._during(hold, min(moments, default=None))

    def _set_aside_at(self, disk: Disk, hold: Hold, pairs: Iterable[_Pair]) -> int | None:
        """While it is only being copied, it is still in use."""

        def uses(view: GroupView) -> bool:
            own = (m for m in view.group.members if m.disk_id == disk.last.id)
            return any(member.state in ("active", "spare") for member in own)

        died = disk.loss and disk.loss.explanation != "swap"
        if died or not any(uses(before) and not uses(now) for before, now in pairs):
            return None
        timeline = self.timelines.get(disk.last.id, ())
        since = (e.moment for e in timeline if e.kind in STANDINGS and e.moment > hold.at)
        return self._during(hold, next(since, hold.at))

    def _during(self, hold: Hold, moment: int | None) -> int | None:
        """The moment, unless the swap had been given up by then."""
        end = min(hold.at + UNWATCHED, hold.released_at or self.until)
        return min(moment, self.until) if moment and min(moment, self.until) <= end else None

    def _as_last_seen(self, before: GroupView) -> GroupView | None:
        """None for a group that has been taken apart. Another head may have taken it over."""
        same = (
            view
            for view in self._by_name[before.layer, before.group.name]
            if (view.array, view.host) == (before.array, before.host)
            or view.disk_ids & before.disk_ids
        )
        return max(same, key=lambda view: view.at, default=None)

    def _mending(self, disk: Disk, before: GroupView, now: GroupView, since: int | None) -> Mending:
        found = _judge(disk, before.group, now.group)
        unnoticed = any(
            self.disks[member.disk_id].trouble == "absent"
            for member in now.group.seated
            if member.disk_id and member.disk_id in self.disks
        )
        if since and now.at >= since and not now.doubt and found == "whole" and not unnoticed:
            return "whole"
        # Trouble that comes after the rebuild does not open the swap again.
        key = now.array, now.host, now.layer
        past = raid.versions(self.store, key, now.group.name, since, self.until) if since else ()
        if any(_judge(disk, before.group, group) in ("whole", "rebuilt") for group in past):
            return "rebuilt"
        return "unread" if now.doubt or now.at < (since or 0) or found == "whole" else found

    def _newcomer(self, disk: Disk, hold: Hold, ours: Sequence[GroupView]) -> Disk | None:
        """The disk in its slot or, failing that, the only one that has come for its groups."""
        mates = self._by_array[disk.array]
        if disk.successor:
            return next((new for new in mates if new.last.serial == disk.successor), None)
        placed = {other.successor for other in mates}
        arrived = [
            new
            for new in mates
            if new.last.first_at > hold.at and new.last.serial not in placed and new.in_service
        ]
        joined = [new for new in arrived if any(new.last.id in view.disk_ids for view in ours)]
        idle = [new for new in arrived if not any(v.is_raid for v, _ in self.groups.of(new))]
        candidates = joined or [new for new in idle if new.last.host == disk.last.host]
        return candidates[0] if len(candidates) == 1 else None

    def _strays(self, disk: Disk, hold: Hold, left_at: int | None) -> Iterator[Disk]:
        end = min(left_at or self.until, hold.at + HOLD_LASTS, hold.released_at or self.until)
        for other in self._lost[disk.array]:
            assert other.loss is not None
            blamed = other.loss.explanation == "wrong_pull"
            if blamed:
                stray = other.loss.instead_of == disk.last.id
            else:
                # No wrong pull is concluded of one that was due itself, or left with the right one.
                timeline, own = self.timelines[other.last.id], self.holds.get(other.last.id)
                went = any(e.kind == "vanished" and hold.at < e.moment <= end for e in timeline)
                excused = other.loss.explanation == "incident" or (
                    own and self._left_at(other, own)
                )
                stray = went and other.trouble == "absent" and other is not disk and not excused
            recorded = other.closing and other.closing.entry
            if stray and not recorded and not self._was_made_good(other):
                yield other

    def _was_made_good(self, stray: Disk) -> bool:
        """Whether the disk that took its slot has been rebuilt onto."""
        heirs = (d for d in self._by_array[stray.array] if d.last.serial == stray.successor)
        seats = [member for heir in heirs for _, member in self.groups.of(heir)]
        return bool(seats) and all(member.state in ("active", "spare") for member in seats)

    @cached_property
    def _by_name(self) -> Mapping[tuple[str, str], list[GroupView]]:
        found = defaultdict(list)
        for view in self.groups.all:
            found[view.layer, view.group.name].append(view)
        return found

    @cached_property
    def _by_array(self) -> Mapping[str, list[Disk]]:
        found = defaultdict(list)
        for disk in self.disks.values():
            found[disk.array].append(disk)
        return found

    @cached_property
    def _lost(self) -> Mapping[str, list[Disk]]:
        found = defaultdict(list)
        for disk in map(self.disks.__getitem__, self.timelines):
            if disk.loss:
                found[disk.array].append(disk)
        return found


def _judge(disk: Disk, before: Group, now: Group) -> Mending:
    """What one sight of a group says of the seat that the disk had in it."""
    if now.state == "failed":
        return "failed"
    if now.state == "rebuilding":
        return "rebuilding"
    names = {member.name for member in before.members if member.disk_id == disk.last.id}

    def is_old(member: Member) -> bool:
        return member.disk_id == disk.last.id or (member.disk_id is None and member.name in names)

    # A layer may not have noticed yet that the disk is gone.
    if any(map(is_old, now.seated)):
        return "waiting"
    serving = {member.disk_id for member in before.members if member.state == "active"}
    refilled = any(m.state == "active" and m.disk_id not in serving for m in now.seated)
    if now.unsettled:
        return "rebuilding" if refilled else "waiting"
    if now.state == "optimal":
        return "whole"
    short = sum(m.state in OUT_OF_USE for m in now.seated)
    others = sum(m.state != "active" and not is_old(m) for m in before.seated)
    return "rebuilt" if refilled and short <= others else "waiting"
