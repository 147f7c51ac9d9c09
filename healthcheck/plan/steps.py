"""The numbered steps of a swap, for `check` and the dashboard. They are printed, and never run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from collectors.layers.table import NEW_DEVICE, commands
from healthcheck.plan.safety import Clearance, Safety
from healthcheck.plan.spares import to_bring
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import Seat
from healthcheck.state.progress import Swap
from healthcheck.store import paths
from healthcheck.store.database import Store
from healthcheck.words import series

StepKind = Literal["find", "locate", "copy", "offline", "pull", "fit", "replace", "finish"]
_LayerStep = Literal["copy", "offline", "replace", "finish"]


@dataclass(frozen=True, slots=True)
class Step:
    """`commands` are shell lines for `host`. With no host, they are for the central server."""

    kind: StepKind
    text: str
    commands: tuple[str, ...] = ()
    host: str | None = None


def locate_command(store: Store, fleet: Fleet, disk: Disk) -> str | None:
    """What would light the slot's LED. It is withheld where the slot is in doubt."""
    if not disk.in_service or fleet.locate(disk).conflict:
        return None
    return paths.locate_command(store, disk.last.id, disk.last.enclosure, disk.last.slot)


def for_answer(store: Store, clearance: Clearance, disk: Disk, safety: Safety) -> list[Step]:
    """The whole swap if it is safe, the copy if it waits for one, and otherwise nothing."""
    sheet = _Sheet(store, clearance, disk, clearance.fleet.groups.of(disk))
    if safety.answer != "safe":
        return list(sheet.needed_copy()) if safety.copy_first else []
    return [*sheet.find(), *sheet.spare_copy(), *sheet.offline(), *sheet.exchange(), *sheet.add()]


def remaining(store: Store, clearance: Clearance, swap: Swap) -> list[Step]:
    """What is left once the disk is out of use. Its name may now be another disk's."""
    unjoined = {r.before for r in swap.unjoined if r.mending not in ("unread", "failed")}
    seats = [seat for seat in swap.seats if seat[0] in unjoined]
    sheet = _Sheet(store, clearance, swap.disk, seats)
    if not swap.left_at:
        now = replace(sheet, seats=clearance.fleet.groups.of(swap.disk))
        return [*sheet.find(), *now.offline(), *sheet.exchange(), *sheet.add()]
    if not seats:
        return []
    return list(sheet.add(swap.newcomer)) if swap.newcomer else [sheet.fit(), *sheet.add()]


@dataclass(frozen=True, slots=True)
class _Sheet:
    store: Store
    clearance: Clearance
    disk: Disk
    seats: Sequence[Seat]

    def find(self) -> Iterator[Step]:
        where = f"Go to {self.clearance.fleet.locate(self.disk)}."
        devices = self._devices(self.disk)
        yield Step("find", f"{where} The disk is {devices}." if devices else where)
        if command := locate_command(self.store, self.clearance.fleet, self.disk):
            yield Step("locate", "Light its slot, from the central server.", (command,))

    def spare_copy(self) -> Iterable[Step]:
        text = (
            "Optional, as it is safe without this: on {host}, move its data off it, so that its "
            "group is never short. If you do, wait for that to end and check again."
        )
        steps = self._on_hosts("copy", text)
        return () if _need_new_disk(steps) else steps

    def needed_copy(self) -> Iterator[Step]:
        text = "On {host}, move its data off it. Wait for that to end, and check again."
        steps = self._on_hosts("copy", text)
        if _need_new_disk(steps):
            bring = f"Pull nothing. Put a new disk in a free slot: {to_bring(self.disk)}."
            yield Step("fit", f"{bring} {self._new_device(None)}")
        yield from steps

    def offline(self) -> list[Step]:
        return self._on_hosts("offline", "On {host}, take it out of use.")

    def exchange(self) -> Iterator[Step]:
        serial = self.disk.last.serial
        yield Step("pull", f"Pull it. Its label must read {serial}: if not, put it back at once.")
        yield self.fit()

    def fit(self) -> Step:
        text = f"Put the new disk in the same slot: {to_bring(self.disk)}."
        if any(view.group.passed_on for view, _ in self.clearance.fleet.groups.of(self.disk)):
            text += " Make it a RAID 0 volume of its own on the controller, as the old one was."
        return Step("fit", text)

    def add(self, new: Disk | None = None) -> Iterator[Step]:
        for step in self._on_hosts("replace", "On {host}, give its place to the new disk."):
            named = _need_new_disk([step])
            yield replace(step, text=f"{step.text} {self._new_device(new)}") if named else step
        yield from self._on_hosts("finish", "On {host}, clear away what is left of the old one.")

    def _new_device(self, new: Disk | None) -> str:
        devices = new and self._devices(new)
        known = f", which is {devices}" if devices else ""
        names = series(list(dict.fromkeys(member.name for _, member in self.seats)))
        return (
            f"For {NEW_DEVICE}, write the new disk's device{known}. Where the old member "
            f"({names}) is a partition, make the same one on the new disk, and write that."
        )

    def _devices(self, disk: Disk) -> str:
        """As in "/dev/sdc on store-1". A disk that has gone may have left its name to another."""
        found = paths.of_disk(self.store, disk.last.id) if disk.trouble != "absent" else []
        named = (
            f"{path.device}{f' ({path.type})' * (',' in path.type)} on {path.host}"
            for path in found
        )
        return series(list(dict.fromkeys(named)))

    def _on_hosts(self, kind: _LayerStep, text: str) -> list[Step]:
        lines: dict[str, list[str]] = {}
        for view, member in self.seats:
            # The layer knows nothing of a spare's SMART data, or that it is due to go itself.
            usable = tuple(
                m
                for m in view.group.members
                if m.state != "spare" or self.clearance.is_sound_spare(m)
            )
            found = commands(view.layer, replace(view.group, members=usable), member)
            lines.setdefault(view.host, []).extend(getattr(found, kind))
        return [
            Step(kind, text.format(host=host), tuple(dict.fromkeys(own)), host)
            for host, own in lines.items()
            if own
        ]


def _need_new_disk(steps: Iterable[Step]) -> bool:
    return any(NEW_DEVICE in line for step in steps for line in step.commands)
