"""A swap's progress in words, for the command, the pages and the findings."""

from collections.abc import Iterator

from collectors.records import OUT_OF_USE
from healthcheck.clock import stamp
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import why_lost
from healthcheck.state.progress import Recovery, Stage, Swap
from healthcheck.words import series, terabytes

_HEADLINES: dict[Stage, str] = {
    "cleared": "Cleared, and not pulled yet",
    "set_aside": "Out of use, and not pulled yet",
    "wrong_pull": "Wrong disk pulled",
    "pulled": "Pulled, and no new disk yet",
    "fitted": "New disk in, and not in use yet",
    "rebuilding": "Rebuilding",
    "rebuilt": "Swapped and rebuilt",
    "recovered": "Swapped and recovered",
}


def headline(swap: Swap) -> str:
    said = _HEADLINES[swap.stage]
    if not swap.strays and any(r.mending == "unread" and r.now.doubt for r in swap.recoveries):
        return "Not known, because its group cannot be read"
    return f"Stalled: {said.lower()}" if swap.stalled and not swap.strays else said


def tell(swap: Swap, fleet: Fleet) -> list[str]:
    """Whether the right disk left, which new one came, and what each group has made of that."""
    said = [_of_stray(stray, fleet) for stray in swap.strays]
    said.append(_of_old_disk(swap))
    if swap.left_at:
        said += _of_new_disk(swap)
    if swap.out_at:
        said += (_of_group(recovery, fleet) for recovery in swap.recoveries)
    return list(dict.fromkeys(said))


def why_stalled(swap: Swap) -> str:
    recovery = swap.stalled[0]
    group = recovery.now
    if recovery.mending == "rebuilding":
        trouble = f"{group} is still rebuilding. Check that the rebuild is moving"
    elif recovery.mending == "failed":
        trouble = f"{group} has failed. Keep the old disk as it is: recovery may need it"
    elif swap.newcomer:
        trouble = f"{group} is not rebuilding onto {swap.newcomer.last.serial}. Add it to the group"
    elif swap.left_at:
        trouble = f"{group} is still without a new disk. Fit one"
    else:
        trouble = f"{group} is without it, and it was never pulled. Finish the swap, or put it back"
    return f"{swap.hold.actor} began its swap at {stamp(swap.hold.at)}, and {trouble}."


def _of_stray(stray: Disk, fleet: Fleet) -> str:
    serial, place = stray.last.serial, fleet.locate(stray).within_array
    if stray.trouble != "absent" and stray.in_service:
        return (
            f"{serial} is in {place}, but its group has dropped it. "
            "Add it to the group again, and let it rebuild before pulling anything."
        )
    heirs = (d for d in fleet.by_array.get(stray.array, ()) if d.last.serial == stray.successor)
    if any(view.is_raid for heir in heirs for view, _ in fleet.groups.of(heir)):
        return (
            f"{serial} was pulled from {place}, and its group has taken {stray.successor} there. "
            f"Leave that in, keep {serial} at hand, and pull nothing until the rebuild ends."
        )
    first = f"Take {stray.successor} out again, and put" if stray.successor else "Put"
    return f"{serial} left, and was not cleared. {first} {serial} back in {place}."


def _of_old_disk(swap: Swap) -> str:
    disk, serial = swap.disk, swap.disk.last.serial
    if disk.trouble == "absent" and not swap.left_at:
        return f"{serial} was off its bus before the check, so only a new disk will show the swap."
    if not swap.left_at:
        return f"{serial} was still in its slot at the last poll."
    if disk.trouble == "absent" or disk.successor:
        return f"The right disk left: {serial}."
    return f"{serial} is recorded as {disk.state}, and no poll has shown it gone."


def _of_new_disk(swap: Swap) -> Iterator[str]:
    if (new := swap.newcomer) is None:
        yield "No new disk has been seen in its place."
        return
    yield f"The new disk is {new.last.serial}, {new.last.model}."
    size, needed = terabytes(new.last.capacity_bytes), terabytes(swap.disk.last.capacity_bytes)
    if size and needed and size < needed:
        yield f"It holds {size:g} TB and the old one {needed:g} TB, so its group may refuse it."
    if new.failure:
        yield "It has failed itself, and needs replacing."


def _of_group(recovery: Recovery, fleet: Fleet) -> str:
    view, mending = recovery.now, recovery.mending
    spares = {m.disk_id for m in recovery.before.group.members if m.state == "spare"}
    drafted = [
        fleet.disks[member.disk_id].last.serial
        for member in view.group.seated
        if member.disk_id and member.disk_id in spares and member.disk_id in fleet.disks
    ]
    onto = f" onto its spare {series(drafted)}" if drafted else ""
    if mending == "unread":
        return view.doubt or f"{view} has not been read since."
    if mending == "rebuilt":
        lost = (why_lost(m, fleet.disks) for m in view.group.seated if m.state in OUT_OF_USE)
        rest = series(list(filter(None, lost)))
        return f"{view} was rebuilt{onto}" + (f", but {rest}." if rest else ".")
    return {
        "failed": f"{view} has failed: pull nothing more, and keep the old disk as it is.",
        "waiting": f"{view} has not begun to rebuild onto a new disk.",
        "rebuilding": f"{view} is rebuilding{onto}.",
        "whole": f"{view} has recovered{onto}.",
    }[mending]
