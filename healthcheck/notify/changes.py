"""Each change of an action, for the webhooks: the plan, set against what each was last told."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from healthcheck import clock
from healthcheck.notify import webhook
from healthcheck.notify.inert import inert
from healthcheck.notify.posts import placed
from healthcheck.plan.actions import Action
from healthcheck.report.records import Record, action_record
from healthcheck.report.situation import Situation
from healthcheck.report.views.swaps import disk_label
from healthcheck.state.disks import Disk
from healthcheck.store import announcements, outbox
from healthcheck.store.announcements import Announcement
from healthcheck.store.database import Store
from healthcheck.templating.engine import page_url
from healthcheck.words import brief

ActionEvent = Literal["opened", "changed", "deferred", "done", "dropped"]
# A risk and its reason move with every poll, so they go out only along with one of these.
_TELLING = (
    *("list", "finding", "deferred_until"),
    *("site", "array", "rack", "enclosure", "slot", "location_conflict"),
)
# A host that comes and goes would otherwise update its tickets at every poll.
_SAFETY_RESTS = clock.DAY
# What ServiceNow's short description holds.
_SUMMARY_LENGTH = 160


def queue_changes(store: Store, situation: Situation, *, scored: bool = True) -> None:
    """Unless `scored`, no forecast opens or drops an action."""
    hooks = situation.plan.settings.webhooks
    listed = _listed(situation) if hooks else {}
    with store.write():
        for name, hook in hooks.items():
            own = {
                key: now
                for key, now in listed.items()
                if hook.covers(now.fields["array"], now.fields["site"])
            }
            told = announcements.made_to(store, name)
            for event, key, now in _changes(situation, told, own, scored):
                outbox.add(store, [webhook.call(name, event, now.fields, key)], clock.now())
                if event in ("done", "dropped"):
                    announcements.forget(store, name, key)
                else:
                    announcements.save(store, name, key, now)


def _changes(
    situation: Situation,
    told: Mapping[str, Announcement],
    listed: Mapping[str, Announcement],
    scored: bool,
) -> Iterator[tuple[ActionEvent, str, Announcement]]:
    for key, now in listed.items():
        if key in told:
            change = _compare(told[key], now)
        else:
            change = ("opened", now) if scored or now.fields["finding"] == "failed" else None
        if change:
            yield change[0], key, change[1]
    for key, before in told.items():
        if key not in listed:
            disk = situation.plan.fleet.disks.get(before.disk_id)
            if change := _ending(before, disk, scored):
                yield change[0], key, change[1]


def _compare(before: Announcement, now: Announcement) -> tuple[ActionEvent, Announcement] | None:
    old, new = before.fields, now.fields
    now = replace(now, safety_told_at=before.safety_told_at)
    if new["deferred_until"] not in (None, old["deferred_until"]):
        return "deferred", now
    # Every action turns from `new` to `open` on Monday, which is no news.
    overdue = (old["status"] == "overdue") != (new["status"] == "overdue")
    if overdue or any(old[name] != new[name] for name in _TELLING):
        return "changed", now
    rested = clock.now() - before.safety_told_at >= _SAFETY_RESTS
    if old["safety"] != new["safety"] and (rested or old["safety"] == "safe"):
        return "changed", replace(now, safety_told_at=clock.now())
    return None


def _ending(
    before: Announcement, disk: Disk | None, scored: bool
) -> tuple[ActionEvent, Announcement] | None:
    """What to say of an action that is on no list."""

    def unlisted(why: str, **more: object) -> Announcement:
        safety = {"safety": "unchecked", "safety_reason": why, "safety_observed": None}
        return replace(before, fields=before.fields | safety | {"description": inert(why)} | more)

    if disk and disk.in_service and not (disk.current and scored):
        # It may be half way through its swap. Silence ends nothing, and proves no `safe`.
        if before.fields["safety"] == "safe" and not disk.current:
            return "changed", unlisted("The disk has stopped answering.")
        return None
    if disk and disk.state in ("replaced", "retired"):
        why = f"The disk was {disk.state}."
        return "done", unlisted(why, list=None, status="done", successor=disk.successor)
    why = "The disk is no longer to be replaced here, or has left service."
    return "dropped", unlisted(why, list=None, status="dropped")


def _listed(situation: Situation) -> dict[str, Announcement]:
    listed: dict[str, Announcement] = {}
    for name, actions in situation.action_lists.items():
        for action in actions:
            fields = _fields(situation, action, name)
            listed.setdefault(action.key, Announcement(action.disk.last.id, fields))
    return listed


def _fields(situation: Situation, action: Action, list_name: str) -> Record:
    disk = disk_label(action.disk, action.location)
    entry = action.deferral.entry if action.deferral and action.status == "deferred" else None
    until = entry and entry.until_day and clock.to_date(entry.until_day).isoformat()
    sentences = [
        f"Replace {placed(disk)}, model {disk.model}.",
        action.concern.reason,
        f"Deferred until {until} by {entry.actor}: {entry.reason}." if entry else "",
        f"Pull: {action.safety.answer}. {action.safety.why}",
        "Check it again just before you pull it.",
    ]
    summary = (
        f"{'(Simulated) ' * situation.simulated}Replace disk {disk.serial} in {disk.where.array}"
    )
    record = action_record(action, "replace")
    del record["action"]
    return record | {
        "list": list_name,
        "deferred_until": until,
        "successor": None,
        "url": page_url(situation.plan.settings.report, "disks", disk.serial),
        "summary": brief(inert(summary), _SUMMARY_LENGTH),
        "description": inert(" ".join(sentences)),
        "simulated": situation.simulated,
    }
