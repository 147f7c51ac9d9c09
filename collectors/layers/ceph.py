"""A host's part of a Ceph cluster. Only the cluster knows what it can lose, so it is asked."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import orjson

from collectors.layers.contract import Commands, Drive, LayerOutput, sudo
from collectors.records import Group, GroupState, Member, MemberState
from collectors.smartctl.values import get, items, whole, words
from collectors.topology import Block, Topology

_SEAT = re.compile(r"osd\.([0-9]{1,9})(/\S{1,40})?")
_FSID = re.compile(r"[0-9a-f-]{36}")
_REFUSAL = re.compile(r'"ok_to_stop"\s*:\s*false')
# What a placement group can be doing while every copy is in its place.
_SETTLED = {"active", "clean", "scrubbing", "deep", "snaptrim", "snaptrim_wait"}
_LOST = {"down", "incomplete", "recovery_unfound", "backfill_unfound"}
_SHORT = {"degraded", "undersized"}
_HEALING = {"recovering", "recovery_wait", "backfilling", "backfill_wait"}
_ORCHESTRATED, _PACKAGED = "cephadm", "systemd"
_ID_LENGTH = 8
_USUAL_SPARE_COPIES = 2
_NAMED = 3


def groups(output: LayerOutput, topology: Topology) -> list[Group] | None:
    """One group, from `ceph status`, the agent's list of all OSDs and each disk's answer."""
    status, osds = _json(output.outputs[0]), _json(output.files.get("osds", ""))
    fsid, placement = words(status, "fsid"), _placement(status)
    if not (_FSID.fullmatch(fsid) and isinstance(osds, dict)):
        return None
    members = tuple(
        _member(name, get(osds, seat[1]), output)
        for name in sorted(output.links)
        if (seat := _SEAT.fullmatch(name))
    )
    if not members:
        return []
    # Placement groups take some seconds to report an OSD that has just stopped.
    down = [f"osd.{words(n)}" for n, osd in osds.items() if get(osd, "in") and not get(osd, "up")]
    inconsistent = sum(n for state, n in (placement or {}).items() if "inconsistent" in state)
    return [
        Group(
            f"Ceph {fsid[:_ID_LENGTH]}",
            "cluster",
            "unknown" if placement is None else _state(placement, bool(down)),
            (),
            members,
            damage=f"{_counted(inconsistent)} inconsistent" if inconsistent else "",
            domain=fsid,
            unsettled=_unsettled(placement or {}, down),
            spare_copies=_spare_copies(_json(output.files.get("pools", ""))),
        )
    ]


def drives(output: LayerOutput) -> list[Drive]:
    return []


def still_holds(block: Block, group: Group, member: Member) -> bool:
    """The agent ties a stopped OSD to a disk only by the disk's own id."""
    return True


def commands(group: Group, member: Member, new: str) -> Commands:
    daemon = member.name.partition("/")[0]
    number = daemon.removeprefix("osd.")
    drain = (sudo("ceph", "osd", "out", daemon),)
    if member.handle == _ORCHESTRATED:
        stop = sudo("ceph", "orch", "daemon", "stop", daemon)
        return Commands(drain, (stop,), (sudo("ceph", "orch", "osd", "rm", number, "--replace"),))
    if member.handle != _PACKAGED:
        return Commands(drain)
    rebuild = (
        sudo("ceph", "osd", "destroy", number, "--yes-i-really-mean-it"),
        sudo("ceph-volume", "lvm", "create", "--osd-id", number, "--data", new),
    )
    # How devices are to be divided between OSDs is for their owner to say.
    shared = any(
        other.name != member.name
        and (other.name.partition("/")[0] == daemon or other.disk_id == member.disk_id)
        for other in group.members
    )
    stop = sudo("systemctl", "stop", f"ceph-osd@{number}")
    return Commands(drain, (stop,), () if shared else rebuild)


def _json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _spare_copies(pools: Any) -> int:
    """A replicated pool has `size` copies, and an erasure-coded one `m` coding chunks."""
    found = [
        int(chunks) if (chunks := words(pool, "m")).isdecimal() else (whole(pool, "size") or 0) - 1
        for pool in items(pools)
    ]
    # The cluster itself refuses to stop an OSD of a pool that has only one copy.
    return min((spare for spare in found if spare > 0), default=_USUAL_SPARE_COPIES)


def _member(name: str, osd: Any, output: LayerOutput) -> Member:
    state: MemberState = "active" if get(osd, "up") else "stopped"
    # Once an OSD has stopped, only its disk's id can show that the disk has gone.
    if not output.links[name] and (get(osd, "up") or get(osd, "device_ids")):
        state = "missing"
    status, _, said = output.files.get(name, "").partition(" ")
    # 16 is the cluster's no. Any other failure, such as 11 for unknown data, is no answer.
    consent = {"0": not _REFUSAL.search(said), "16": False}.get(status) if osd else None
    runner = ""
    if osd and not get(osd, "pod_name"):
        runner = _ORCHESTRATED if get(osd, "container_image") else _PACKAGED
    surplus = state != "active" and not get(osd, "in")
    leaving = state == "active" and not get(osd, "in")
    return Member(name, state, leaving=leaving, surplus=surplus, handle=runner, consent=consent)


def _placement(status: Any) -> Mapping[frozenset[str], int] | None:
    """How many placement groups are in each state, if the manager accounts for them all."""
    counts: Counter[frozenset[str]] = Counter()
    for row in items(status, "pgmap", "pgs_by_state"):
        counts[frozenset(words(row, "state_name").split("+"))] += whole(row, "count") or 0
    complete = counts.total() == whole(status, "pgmap", "num_pgs")
    return +counts if complete and get(status, "mgrmap", "available") is not False else None


def _state(placement: Mapping[frozenset[str], int], down: bool) -> GroupState:
    seen = set().union(*placement)
    if seen & _LOST:
        return "failed"
    if down or any(state & _SHORT and not state & _HEALING for state in placement):
        return "degraded"
    if seen & {"unknown", "stale"}:
        return "unknown"
    # Data that only moves to a better place keeps all of its copies meanwhile.
    return "rebuilding" if seen & (_SHORT | {"recovering", "recovery_wait"}) else "optimal"


def _unsettled(placement: Mapping[frozenset[str], int], down: list[str]) -> str:
    if down:
        more = f" and {len(down) - _NAMED:,} more" * (len(down) > _NAMED)
        return f"{', '.join(down[:_NAMED])}{more} {'is' if len(down) == 1 else 'are'} down"
    odd = {s: n for s, n in placement.items() if not {"active", "clean"} <= s <= _SETTLED}
    states = sorted(set().union(*odd) - _SETTLED)[:_NAMED]
    return f"{_counted(sum(odd.values()))} {' or '.join(states) or 'not clean'}" if odd else ""


def _counted(number: int) -> str:
    return "1 placement group is" if number == 1 else f"{number:,} placement groups are"
