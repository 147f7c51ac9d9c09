"""Members that were away, in a layer that takes them back with no record of what they missed."""

from collections.abc import Sequence
from dataclasses import replace

from collectors.records import OUT_OF_USE, Group, Member


def with_missed_writes(group: Group, earlier: Sequence[Member]) -> Group:
    """The group, given its members at the last poll. It is degraded while one is behind."""
    members = tuple(_caught_up_or_not(member, earlier) for member in group.members)
    short = group.state == "optimal" and any(member.behind for member in members)
    return replace(group, members=members, state="degraded" if short else group.state)


def _caught_up_or_not(member: Member, earlier: Sequence[Member]) -> Member:
    then = _as_it_was(member, earlier)
    if then is None or then.state == "rebuilding":
        return member
    # Both times are by the host's own clock, and a disk that is away cannot finish a scrub.
    if member.scrubbed_at > then.scrubbed_at and member.state not in OUT_OF_USE:
        return member
    behind = then.behind or then.state in OUT_OF_USE
    return replace(member, behind=behind, scrubbed_at=max(member.scrubbed_at, then.scrubbed_at))


def _as_it_was(member: Member, earlier: Sequence[Member]) -> Member | None:
    """None for a new disk, which got all its data as it joined. One never seen may be either."""
    same_disk = (m for m in earlier if member.disk_id and m.disk_id == member.disk_id)
    same_seat = (
        m for m in earlier if m.handle in (member.handle, "") and not (m.disk_id and member.disk_id)
    )
    return next(same_disk, None) or next(same_seat, None)
