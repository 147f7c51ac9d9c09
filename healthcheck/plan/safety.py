"""Whether a disk is safe to pull. Anything short of proof is `unchecked` or `wait`."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

from collectors.records import Member
from healthcheck.clock import stamp
from healthcheck.plan.fleet import Disk, Fleet
from healthcheck.plan.groups import STATE_MAX_AGE, Groups, Seen, why_lost
from healthcheck.plan.location import Locator
from healthcheck.words import series

Answer = Literal["safe", "unchecked", "wait"]
_SEVERITY = {"safe": 0, "unchecked": 1, "wait": 2}
_NO_REDUNDANCY = re.compile(r"(raid)?[ _-]?0|stripe|linear|jbod|single", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Safety:
    """`observed_at` is when the oldest state behind a `safe` was seen. `after` goes first."""

    answer: Answer
    why: str
    observed_at: int | None = None
    after: int | None = None


@dataclass(frozen=True, slots=True)
class Judge:
    fleet: Fleet
    groups: Groups
    locate: Locator
    since: int = 0

    def in_turn(self, disks: Sequence[Disk], later: Sequence[Disk] = ()) -> dict[int, Safety]:
        """Judge swaps together: each group gives one disk its turn, and the rest wait for it."""
        alone = {disk.last.id: self.alone(disk) for disk in (*disks, *later)}

        def protects_data(disk: Disk) -> tuple[bool, bool, bool]:
            seats = [member for _, member in self.groups.of(disk)]
            return (
                not self.groups.is_faulty(disk),
                alone[disk.last.id].answer != "safe",
                not any(why_lost(member, self.fleet.disks) for member in seats),
            )

        turns: dict[Hashable, Disk] = {}
        for disk in (*sorted(disks, key=protects_data), *sorted(later, key=protects_data)):
            keys = self._group_keys(disk)
            first = next((turns[key] for key in keys if key in turns), None)
            if first is None:
                turns.update(dict.fromkeys(keys, disk))
                continue
            own = alone[disk.last.id]
            why = f"One disk per group at a time: {first.last.serial} goes first."
            alone[disk.last.id] = Safety(
                "wait", why if own.answer != "wait" else f"{why} {own.why}", after=first.last.id
            )
        return alone

    def alone(self, disk: Disk) -> Safety:
        """The worst answer among its groups, as if no other disk were to be swapped."""
        seats = self.groups.of(disk)
        answers = [self._in_group(seen, member) for seen, member in seats]
        listed = disk.listing
        if not seats and listed and _NO_REDUNDANCY.fullmatch(listed.raid_level or ""):
            answers.append(Safety("wait", "The inventory gives it no redundancy: move its data."))
        elif not seats and listed and listed.raid_group:
            why = f"Only the inventory puts it in {listed.raid_group}, whose state is unknown."
            answers.append(Safety("unchecked", why))
        elif not seats:
            answers.append(Safety("unchecked", "Its RAID membership is unknown."))
        if doubt := self._doubt(disk, seats):
            answers.insert(0, Safety("unchecked", doubt))
        return max(answers, key=lambda a: (_SEVERITY[a.answer], -(a.observed_at or 0)))

    def _doubt(self, disk: Disk, seats: Sequence[tuple[Seen, Member]]) -> str | None:
        last = disk.last
        if conflict := self.locate(disk).conflict:
            return f"Its location is in doubt: {conflict}."
        hosts = [(last.array, last.host), *((seen.array, seen.host) for seen, _ in seats)]
        for host in hosts:
            if layer := self.groups.unclear_hosts.get(host):
                return f"The {layer} state on {host[1]} could not be read."
        in_use = any(member.state != "faulty" for _, member in seats)
        if in_use and (not disk.in_service or disk.trouble == "absent"):
            return "It is no longer seen where its group was last seen using it."
        relied_on = [
            m.disk_id for seen, _ in seats for m in seen.group.members if m.state == "active"
        ]
        for other in map(self.fleet.disks.get, filter(None, relied_on if in_use else ())):
            # One that was tried and gave nothing already counts as lost.
            if other and (other.last.at or 0) < self.since and other.trouble in (None, "asleep"):
                return f"{other.last.serial} in its group could not be read just now."
        return None

    def _in_group(self, seen: Seen, me: Member) -> Safety:
        group = seen.group
        if group.tolerates and not any(group.tolerates) and me.state != "spare":
            return Safety("wait", f"{seen} has no redundancy: move or restore its data first.")
        if self.fleet.moment - seen.at >= STATE_MAX_AGE or seen.at < self.since:
            return Safety("unchecked", f"The state of {seen} dates from {stamp(seen.at)}.")
        if me.state == "spare" and group.state == "optimal":
            return Safety("safe", f"It is an idle spare of {seen}.", seen.at)
        if group.state == "failed":
            return Safety("wait", f"{seen} has failed: recovery may need this disk as it is.")
        if me.state == "missing":
            return Safety("unchecked", f"{seen} has it offline, and may need it back.")
        if me.state != "faulty" and group.state in ("degraded", "rebuilding"):
            return Safety("wait", f"{seen} is {group.state}: let it recover first.")
        if group.state == "unknown" or me.state == "unknown":
            return Safety("unchecked", f"The state of {seen} is unknown.")
        others = [m for m in group.members if m.state != "spare" and m is not me]
        if not group.tolerates or any(m.span >= len(group.tolerates) for m in (me, *others)):
            return Safety("unchecked", f"The layout of {seen} is unknown.")
        if me.state == "faulty":
            return self._already_dropped(seen, others)
        return self._still_in_use(seen, me, others)

    def _already_dropped(self, seen: Seen, others: Sequence[Member]) -> Safety:
        for span, tolerates in enumerate(seen.group.tolerates):
            members = [m for m in others if m.span == span]
            if members and all(m.state != "active" for m in members):
                return Safety("wait", f"{seen} has no working copy: recovery may need this disk.")
            if sum(m.state == "faulty" for m in members) > tolerates:
                return Safety("wait", f"{seen} is past its limit: recovery may need this disk.")
        return Safety("safe", f"{seen} has already stopped using it.", seen.at)

    def _still_in_use(self, seen: Seen, me: Member, others: Sequence[Member]) -> Safety:
        disks = self.fleet.disks
        if any(m.state in ("faulty", "missing", "rebuilding") for m in (me, *others)):
            return Safety("wait", f"{seen} is short of a member: let it recover first.")
        for member in others:
            if (other := disks.get(member.disk_id or -1)) and not other.in_service:
                why = f"{other.last.serial} was taken out of {seen} since its state was seen."
                return Safety("wait", why)
        has_spare = any(member.state == "spare" for member in seen.group.members)
        margins = []
        for span, tolerates in enumerate(seen.group.tolerates):
            # Two partitions of one disk leave together.
            mine = [m for m in (me, *others) if m.span == span and m.disk_id == me.disk_id]
            rest = (m for m in others if m.span == span and m.disk_id != me.disk_id)
            lost = list(filter(None, (why_lost(member, disks) for member in rest)))
            if len(mine) + len(lost) > tolerates:
                cause = series(lost[:3]) or "it holds data that no other member has"
                remedy = "the group's spare" if has_spare else "a new disk"
                why = f"{seen} could lose data: {cause}. Copy it to {remedy} while it is in place."
                return Safety("wait", why)
            if mine:
                margins.append(tolerates - len(mine) - len(lost))
        why = f"{seen} keeps its data without it"
        why += f", with {min(margins)} more to spare." if min(margins) else ", but has no margin."
        return Safety("safe", why + (" Copy it to the group's spare first." * has_spare), seen.at)

    def _group_keys(self, disk: Disk) -> list[Hashable]:
        keys: list[Hashable] = [seen for seen, m in self.groups.of(disk) if m.state != "spare"]
        if disk.listing and disk.listing.raid_group:
            keys.append((disk.array, disk.listing.raid_group.casefold()))
        return keys
