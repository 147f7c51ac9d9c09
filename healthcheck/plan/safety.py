"""Whether a disk is safe to pull. Anything short of proof is `unchecked` or `wait`."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from collectors.records import OUT_OF_USE, Member
from healthcheck.clock import stamp
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import STATE_MAX_AGE, GroupView, Seat, why_lost
from healthcheck.words import count, first_few, series

Answer = Literal["safe", "unchecked", "wait"]
_SEVERITY = {"safe": 0, "unchecked": 1, "wait": 2}
_NO_REDUNDANCY = re.compile(r"(raid)?[ _-]?0|stripe|linear|jbod|single", re.IGNORECASE)
_OUTDATED = (
    "{} was last read by an older agent, which does not send all that `safe` needs: "
    "update the agent there, and poll again."
)


@dataclass(frozen=True, slots=True)
class Safety:
    """`observed_at` is when the oldest state behind a `safe` was seen. `after` goes first.

    `copy_first` means that it waits for its data to be copied to another disk.
    """

    answer: Answer
    why: str
    observed_at: int | None = None
    after: int | None = None
    copy_first: bool = False

    def withdrawn(self) -> "Safety":
        """What is left of it once the plan that gave it is out of date."""
        if self.answer != "safe":
            return self
        return Safety("unchecked", "The last answer is out of date, and is being worked out again.")


@dataclass(frozen=True, slots=True)
class Clearance:
    """`listed` are the disks that are due to go. State from before `since` proves nothing.

    `asker` is whoever wants to pull a disk now, and must wait if another holds it.
    """

    fleet: Fleet
    listed: frozenset[int] = frozenset()
    since: int = 0
    asker: str | None = None

    def in_turn(self, disks: Sequence[Disk], later: Sequence[Disk] = ()) -> dict[int, Safety]:
        """Judge swaps together: each group gives one disk its turn, and the rest wait for it."""
        answers = {disk.last.id: self.alone(disk) for disk in (*disks, *later)}
        held = {hold.disk_id for hold in self.fleet.holds}

        def protects_data(disk: Disk) -> tuple[bool, bool, bool]:
            seats = [member for _, member in self.fleet.groups.of(disk)]
            return (
                disk.last.id not in self.fleet.groups.dropped,
                answers[disk.last.id].answer != "safe",
                not any(why_lost(member, self.fleet.disks) for member in seats),
            )

        order = [*sorted(disks, key=protects_data), *sorted(later, key=protects_data)]
        order.sort(key=lambda disk: (disk.last.id not in held, self._is_spare(disk)))
        turns: dict[Hashable, Disk] = {}
        for disk in order:
            keys, own = self._group_keys(disk), answers[disk.last.id]
            ahead = [turns[key] for key in keys if key in turns]
            if self._is_spare(disk) and disk.last.id in self.listed:
                # A member that waits for a sound spare must not keep the bad one in its bay.
                ahead = [first for first in ahead if answers[first.last.id].answer == "safe"]
            if not ahead:
                turns |= {key: disk for key in keys if key not in turns}
            elif ahead[0].last.id not in held or own.answer != "wait":
                why = f"One disk per group at a time: {ahead[0].last.serial} goes first."
                why += f" {own.why}" * (own.answer == "wait")
                answers[disk.last.id] = Safety("wait", why, after=ahead[0].last.id)
        return answers

    def alone(self, disk: Disk) -> Safety:
        """The worst answer among its groups, as if no other disk were listed."""
        seats = self.fleet.groups.of(disk)
        deciding = seats
        if any(view.group.passed_on and not view.doubt for view, _ in seats):
            deciding = [(view, member) for view, member in seats if not view.group.lone]
        answers = [
            *self._holds(disk),
            *(Safety("unchecked", doubt) for doubt in self._doubts(disk, seats)),
            *(self._in_group(view, member, disk) for view, member in deciding),
        ]
        if not deciding:
            answers.append(_without_group(disk))
        worst = max(answers, key=lambda a: (_SEVERITY[a.answer], -(a.observed_at or 0)))
        for hold in self.fleet.holds:
            if hold.disk_id == disk.last.id and worst.answer == "safe":
                holder = f"{hold.actor} has held it for a swap since {stamp(hold.at)}."
                return replace(worst, why=f"{worst.why} {holder}")
        return worst

    def _holds(self, disk: Disk) -> Iterator[Safety]:
        partners = self.fleet.groups.partners(disk)
        for hold in self.fleet.holds:
            since = f"since {stamp(hold.at)}"
            if hold.disk_id == disk.last.id:
                if self.asker not in (None, hold.actor):
                    yield Safety("wait", f"{hold.actor} has held it for a swap {since}.")
            elif hold.disk_id in partners or disk.last.id in hold.partners:
                serial = self.fleet.disks[hold.disk_id].last.serial
                why = f"{hold.actor} has held its group {since}, to swap {serial}."
                yield Safety("wait", why, after=hold.disk_id)

    def _doubts(self, disk: Disk, seats: Sequence[Seat]) -> Iterator[str]:
        fleet, last = self.fleet, disk.last
        if conflict := fleet.locate(disk).conflict:
            yield f"Its location is in doubt: {conflict}."
        # Any host that sees the disk could be using it.
        keys = [(last.array, last.host), *((view.array, view.host) for view, _ in seats)]
        keys += [(host.array, host.name) for host in fleet.viewers.get(last.id, ())]
        for key in keys:
            host = fleet.hosts.serving.get(key)
            if host and not host.answering:
                yield host.why_unheard
            elif host and (host.at or 0) < self.since:
                yield f"{host.title} has not been read just now."
            elif host and host.outdated:
                yield _OUTDATED.format(host.title)
            for layer in fleet.groups.unread.get(key, ()):
                yield f"The {layer} state on {key[1]} could not be read."
        in_use = any(member.state not in OUT_OF_USE for _, member in seats)
        if not disk.in_service:
            yield "It has left service, and its slot may hold another disk."
        elif in_use and disk.trouble == "absent":
            yield "It is no longer seen where its group was last seen using it."
        relied_on = (m.disk_id for v, _ in seats for m in v.group.members if m.state == "active")
        for other in map(fleet.disks.get, filter(None, relied_on if in_use else ())):
            # One that was tried and gave nothing already counts as lost.
            if other and (other.last.at or 0) < self.since and other.trouble in (None, "asleep"):
                yield f"{other.last.serial} in its group could not be read just now."

    def _in_group(self, view: GroupView, me: Member, disk: Disk) -> Safety:
        group = view.group
        others = [member for member in group.seated if member is not me]
        if group.note:
            answer: Answer = "wait" if group.tolerates else "unchecked"
            remedy = "move its data first" if group.tolerates else "ask that layer's own tools"
            return Safety(answer, f"It {group.note}: {remedy}.")
        if group.lone:
            why = f"{view} is this disk alone, and whether its host has another copy is unknown."
            return Safety("unchecked", why)
        if group.tolerates and not any(group.tolerates) and me.state != "spare":
            return Safety("wait", f"{view} has no redundancy: move or restore its data first.")
        if view.doubt:
            return Safety("unchecked", view.doubt)
        if self.fleet.moment - view.at >= STATE_MAX_AGE or view.at < self.since:
            return Safety("unchecked", f"The state of {view} dates from {stamp(view.at)}.")
        everyone = [m for part in self.fleet.groups.whole(view) for m in part.group.members]
        for other in self._disks(everyone):
            if other is not disk and other.closing and other.closing.at >= view.at:
                why = f"{other.last.serial} was taken out of {view} since its state was read."
                return Safety("wait", why)
        if group.state == "failed":
            return Safety("wait", f"{view} has failed: recovery may need this disk as it is.")
        if group.state == "unknown" or me.state == "unknown":
            return Safety("unchecked", f"The state of {view} is unknown.")
        if group.domain:
            return self._in_cluster(view, me)
        if not group.tolerates or any(m.span >= len(group.tolerates) for m in (me, *others)):
            return Safety("unchecked", f"The layout of {view} is unknown.")
        if me.state == "missing" and disk.trouble in (None, "asleep"):
            return Safety("unchecked", f"{view} has it offline, and may need it back.")
        if me.state in OUT_OF_USE:
            return self._already_dropped(view, others)
        if unsettled := self._unsettled(view, me, others):
            return Safety("wait", unsettled)
        if me.state == "spare":
            return Safety("safe", f"It is an idle spare of {view}.", view.at)
        return self._still_in_use(view, me, others)

    def _in_cluster(self, view: GroupView, me: Member) -> Safety:
        """The cluster judges for itself. Another host may have heard from it later."""
        for part in (part for part in self.fleet.groups.whole(view) if not part.doubt):
            if part.group.unsettled and part.at >= view.at:
                return Safety("wait", f"In {view}, {part.group.unsettled}: let it recover first.")
            # A cluster notices that a disk is gone only when it next needs it.
            for other in part.group.seated:
                if other.state == "missing" and other.disk_id != me.disk_id:
                    why = f"{view} is short of {other.name}, whose disk has left {part.host}."
                    return Safety("wait", why)
        if me.consent is None:
            return Safety("unchecked", f"{view} did not say whether it can do without it.")
        if not me.consent:
            why = f"{view} says that it cannot do without it: move its data first."
            return Safety("wait", why, copy_first=True)
        failing = self._failed_partners(view, me)
        if _holds_data(me) and len(failing) >= view.group.spare_copies:
            cause = f"{first_few(failing)} failed, and may hold its other copies"
            why = f"{view} could lose data: {cause}. Move its data first."
            return Safety("wait", why, copy_first=True)
        return Safety("safe", f"{view} is whole, and says that it can do without it.", view.at)

    def _failed_partners(self, view: GroupView, me: Member) -> list[str]:
        """The serials of other failed disks that the cluster, knowing no better, still uses."""
        seated = (m for part in self.fleet.groups.whole(view) for m in part.group.seated)
        others = [
            member for member in seated if _holds_data(member) and member.disk_id != me.disk_id
        ]
        return sorted({disk.last.serial for disk in self._disks(others) if disk.failure})

    def _unsettled(self, view: GroupView, me: Member, others: Sequence[Member]) -> str | None:
        """Why a group cannot give up any disk that it still has."""
        group = view.group
        if group.state == "rebuilding" or any(m.state == "rebuilding" for m in (me, *others)):
            return f"{view} is rebuilding: let it finish first."
        # A layer notices that a disk is gone only when it next needs it.
        gone = [d for d in self._disks(others) if d.trouble == "absent" or not d.in_service]
        if gone or any(member.state in OUT_OF_USE for member in others):
            return f"{view} is degraded: replace its lost member first, and let it rebuild."
        if untraced := [member.name for member in others if member.disk_id is None]:
            return f"{view} lists {untraced[0]}, which leads to no known disk and may be gone."
        if group.damage:
            return f"{view} has damaged data ({group.damage}): repair that first."
        if behind := [disk.last.serial for disk in self._disks([m for m in others if m.behind])]:
            return f"{series(behind)} missed writes while away from {view}: scrub it first."
        # A layer also calls a group degraded for a member that it distrusts and still uses.
        if group.state == "degraded" and not (me.warning or me.behind):
            culprits = [why_lost(member, self.fleet.disks) for member in others if member.warning]
            cause = series(list(filter(None, culprits))) or "let it recover first"
            return f"{view} is degraded: {cause}."
        return None

    def _already_dropped(self, view: GroupView, others: Sequence[Member]) -> Safety:
        """Its old copy is worth keeping only if the rest of the group can no longer do without."""

        def serves(member: Member) -> bool:
            disk = self.fleet.disks.get(member.disk_id or -1)
            readable = not disk or disk.trouble in (None, "asleep")
            return member.state == "active" and readable and not member.behind

        for span, tolerates in enumerate(view.group.tolerates):
            members = [m for m in others if m.span == span]
            if members and not any(map(serves, members)):
                return Safety("wait", f"{view} has no working copy: recovery may need this disk.")
            silent = sum(m.state == "active" and not serves(m) for m in members)
            out = sum(m.state in OUT_OF_USE for m in members)
            short = view.group.state != "optimal"
            if silent and silent + out + short > tolerates:
                why = f"{view} cannot read all the members it needs: recovery may need this disk."
                return Safety("wait", why)
            if sum(m.state == "faulty" for m in members) > tolerates:
                return Safety("wait", f"{view} is past its limit: recovery may need this disk.")
        return Safety("safe", f"{view} has already stopped using it.", view.at)

    def _still_in_use(self, view: GroupView, me: Member, others: Sequence[Member]) -> Safety:
        margins = []
        for span, tolerates in enumerate(view.group.tolerates):
            # Two partitions of one disk leave together.
            mine = [m for m in (me, *others) if m.span == span and m.disk_id == me.disk_id]
            rest = (m for m in others if m.span == span and m.disk_id != me.disk_id)
            lost = list(filter(None, map(self._why_lost, rest)))
            if len(mine) + len(lost) > tolerates:
                cause = series(lost[:3]) or "it holds data that no other member has"
                remedy = f"Copy it to {self._copy_target(view)} while it is in place."
                return Safety("wait", f"{view} could lose data: {cause}. {remedy}", copy_first=True)
            if mine:
                margins.append(tolerates - len(mine) - len(lost))
        margin = f"and can lose {count(min(margins), 'more member')}"
        why = (
            f"{view} keeps its data without it, {margin if min(margins) else 'but has no margin'}."
        )
        return Safety("safe", why, view.at)

    def _why_lost(self, member: Member) -> str | None:
        """What a controller holds against a disk that it passes on counts in the host's groups."""
        disks = self.fleet.disks
        reasons = [why_lost(member, disks)]
        for disk in self._disks([member]):
            for view, seat in self.fleet.groups.of(disk):
                if view.group.passed_on:
                    damaged = view.group.damage and f"{disk.last.serial} has damaged data"
                    reasons += [why_lost(seat, disks), damaged]
        return next(filter(None, reasons), None)

    def _copy_target(self, view: GroupView) -> str:
        sound = any(map(self.is_sound_spare, view.group.members))
        return "the group's spare" if sound else "a new disk"

    def is_sound_spare(self, member: Member) -> bool:
        idle = member.state == "spare" and member.disk_id not in self.listed
        return idle and why_lost(member, self.fleet.disks) is None

    def _disks(self, members: Sequence[Member]) -> Iterator[Disk]:
        return filter(None, (self.fleet.disks.get(member.disk_id or -1) for member in members))

    def _is_spare(self, disk: Disk) -> bool:
        return {member.state for _, member in self.fleet.groups.of(disk)} == {"spare"}

    def _group_keys(self, disk: Disk) -> list[Hashable]:
        keys: list[Hashable] = [view.group.domain or view for view, _ in self.fleet.groups.of(disk)]
        if disk.listing and disk.listing.raid_group:
            keys.append((disk.array, disk.listing.raid_group.casefold()))
        return keys


def _holds_data(member: Member) -> bool:
    """In a cluster that has settled, one that was told to leave has been emptied."""
    return member.state == "active" and not member.leaving


def _without_group(disk: Disk) -> Safety:
    listed = disk.listing
    if listed and _NO_REDUNDANCY.fullmatch(listed.raid_level or ""):
        return Safety("wait", "The inventory gives it no redundancy: move its data.")
    if listed and listed.raid_group:
        why = f"Only the inventory puts it in {listed.raid_group}, whose state is unknown."
        return Safety("unchecked", why)
    return Safety("unchecked", "Its RAID membership is unknown.")
