"""Stated rules for what a redundancy layer holds against a member, whatever SMART says."""

from dataclasses import dataclass
from typing import Literal

from collectors.records import COUNTER_LIMIT, OUT_OF_USE, Group, Member
from healthcheck.state.groups import Groups, layer_complaint

Response = Literal["replace", "look", "watch"]
_MILDEST_FIRST: tuple[Response, ...] = ("watch", "look", "replace")
# For each counter: the count from which the disk is replaced, and what a smaller one asks for.
LIMITS: dict[str, tuple[int, Response]] = {
    "raid_predictive_failures": (1, "look"),
    "raid_read_errors": (10, "look"),
    "raid_write_errors": (10, "look"),
    "raid_checksum_errors": (100, "look"),
    "raid_bad_blocks": (100, "look"),
    # A controller keeps these for the life of the disk, and most that have a few live on.
    "raid_media_errors": (50, "watch"),
}
_UNLISTED: tuple[int, Response] = (COUNTER_LIMIT, "look")
# Bad memory or a bad cable shows as these on sound disks.
_MAY_BE_SHARED = {"raid_checksum_errors", "raid_bad_blocks"}


@dataclass(frozen=True, slots=True)
class Complaint:
    """It is `urgent` if the layer itself has given up on the disk."""

    response: Response
    reason: str
    urgent: bool


def complaints(groups: Groups) -> dict[int, Complaint]:
    """The gravest that any layer has about each disk that it still uses."""
    found = [
        (member.disk_id, _complaint(str(view), view.group, member))
        for view, member in groups.faulted
        if member.disk_id and member.state not in OUT_OF_USE
    ]
    return dict(sorted(found, key=lambda pair: _MILDEST_FIRST.index(pair[1].response)))


def _complaint(name: str, group: Group, member: Member) -> Complaint:
    reason = f"In {name} it {layer_complaint(member)}."
    if _has_shared_cause(group, member):
        return Complaint("look", f"{reason} So do others there: check cables and memory.", False)
    responses: list[Response] = ["replace"] if member.warning else []
    for counter, number in member.errors.items():
        limit, below = LIMITS.get(counter, _UNLISTED)
        responses.append("replace" if number >= limit else below)
    urgent = bool(member.warning) or "raid_predictive_failures" in member.errors
    return Complaint(max(responses, key=_MILDEST_FIRST.index), reason, urgent)


def _has_shared_cause(group: Group, member: Member) -> bool:
    alike = sum(not _MAY_BE_SHARED.isdisjoint(other.errors) for other in group.members)
    beyond_chance = alike > max((*group.tolerates, 1))
    return beyond_chance and bool(member.errors) and member.errors.keys() <= _MAY_BE_SHARED
