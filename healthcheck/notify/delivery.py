"""Emptying the outbox. Each recipient's copy is tried until it is taken, refused or too old."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from filelock import FileLock, Timeout

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.notify import alerts, mail
from healthcheck.notify.channels import CHANNELS
from healthcheck.notify.sending import OutageError, Receipt
from healthcheck.store import announcements, outbox
from healthcheck.store.database import content_id
from healthcheck.store.outbox import EXPIRES_AFTER, Delivery, Letter

# Longer than greylisting lasts.
_LATE_AFTER = 4 * clock.HOUR
_RETRY_MINUTES = (1, 2, 5, 15, 30)
_FATES = {"waiting": "is kept in the outbox", "refused": "was refused", "expired": "was given up"}
# The latest result for each copy, by message and recipient.
_Tried = dict[tuple[int, str], Delivery]


class Lane(NamedTuple):
    """The copies that go to one server. Lanes are emptied side by side, so none delays another."""

    channel: str
    receiver: str | None = None


def deliver(home: Home, *, at_once: bool = False) -> list[str]:
    """Send what is due, or with `at_once` all that waits. Returns what did not go, in words."""
    tried: dict[Lane, _Tried] = {}
    lanes = lanes_in_use(home)
    while lanes:
        with ThreadPoolExecutor(len(lanes)) as pool:
            runs = [pool.submit(_empty, home, n, at_once, tried.setdefault(n, {})) for n in lanes]
        # A failure in one lane may have added an alert to another.
        lanes = lanes_in_use(home) if sum(run.result() for run in runs) else []
    return [problem for results in tried.values() for problem in _problems(results)]


def deliver_lane(home: Home, lane: Lane) -> list[str]:
    tried: _Tried = {}
    _empty(home, lane, False, tried)
    return _problems(tried)


def lanes_in_use(home: Home) -> list[Lane]:
    with home.read() as store:
        return list(dict.fromkeys(map(_lane, outbox.undelivered(store))))


def halt_deliveries(home: Home, seconds: float) -> ExitStack:
    """Wait for what is being sent. No more is sent until the result is closed."""
    held, deadline = ExitStack(), time.monotonic() + seconds
    for file in home.path.glob(".outbox-*.lock"):
        with suppress(Timeout):
            held.enter_context(FileLock(file, timeout=max(deadline - time.monotonic(), 0)))
    return held


def _lane(copy: Delivery) -> Lane:
    return Lane(copy.channel, copy.recipient if CHANNELS[copy.channel].receivers else None)


def _empty(home: Home, lane: Lane, at_once: bool, tried: _Tried) -> int:
    """Adds to `tried`, and returns the number of copies that it added."""
    before, outage = len(tried), None
    with FileLock(home.path / f".outbox-{content_id([*lane]):x}.lock"):
        _follow_settings(home, lane)
        # A refusal adds an alert, and a success frees the next of its thread, for the next round.
        while due := [d for d in _due(home, lane, at_once) if _name(d) not in tried]:
            for _, copies in groupby(due, lambda delivery: delivery.message_id):
                results, outage = _attempt(home, list(copies), outage)
                _record(home, results, outage)
                tried |= {_name(result): result for result in results}
    return len(tried) - before


def _name(copy: Delivery) -> tuple[int, str]:
    return copy.message_id, copy.recipient


def _follow_settings(home: Home, lane: Lane) -> None:
    receivers = CHANNELS[lane.channel].receivers
    if receivers is None or lane.receiver is None:
        mail.readdress(home)
    elif lane.receiver not in receivers(home.settings):
        with home.write() as store, store.write():
            outbox.withdraw(store, [d for d in outbox.undelivered(store) if _lane(d) == lane])
            announcements.forget(store, lane.receiver)


def _due(home: Home, lane: Lane, at_once: bool) -> list[Delivery]:
    def rested(delivery: Delivery) -> bool:
        pause = 60 * _RETRY_MINUTES[min(delivery.attempts, len(_RETRY_MINUTES)) - 1]
        return not 0 <= clock.now() - (delivery.tried_at or 0) < pause

    with home.read() as store:
        ready = outbox.next_in_line(store)
    return [copy for copy in ready if _lane(copy) == lane and (at_once or rested(copy))]


def _attempt(
    home: Home, copies: Sequence[Delivery], outage: str | None
) -> tuple[list[Delivery], str | None]:
    """After an `outage`, later messages do not each wait for the same dead server."""
    first, now = copies[0], clock.now()
    channel = CHANNELS[first.channel]
    if channel.expires and now - first.queued_at > EXPIRES_AFTER:
        return [replace(copy, state="expired", tried_at=now) for copy in copies], outage
    counted = [replace(copy, attempts=copy.attempts + 1, tried_at=now) for copy in copies]
    if outage is None:
        # Counted first, so that a database that cannot record the result causes no flood.
        with home.write() as store, store.write():
            for copy in counted:
                outbox.update(store, copy)
            content = outbox.content(store, first.message_id)
        recipients = tuple(copy.recipient for copy in copies)
        try:
            letter = Letter(first.key, first.subject, recipients, content, channel=first.channel)
            receipts = channel.send(home.settings, letter)
        except OutageError as error:
            outage = str(error)
        else:
            return [_after(copy, receipts[copy.recipient]) for copy in counted], None
    return [replace(copy, detail=outage) for copy in counted], outage


def _after(copy: Delivery, receipt: Receipt) -> Delivery:
    # After two attempts in doubt it has probably arrived twice, so there is no third.
    state = "expired" if receipt.in_doubt and receipt.detail == copy.detail else receipt.state
    return replace(copy, state=state, detail=receipt.detail)


def _record(home: Home, results: Sequence[Delivery], outage: str | None) -> None:
    first, now = results[0], clock.now()
    lost = [result for result in results if result.state in ("refused", "expired")]
    late = [r for r in results if r.state == "waiting" and now - first.queued_at > _LATE_AFTER]
    letters = []
    if lost:
        letters += _alerts(home, lost, first.key, "was not delivered")
    if late:
        # One alert covers a day's messages, and is not sent through the server that is down.
        delayed = _alerts(home, late, str(first.queued_at // clock.DAY), "is delayed")
        letters += [each for each in delayed if not (outage and _same_way(each, first))]
    with home.write() as store, store.write():
        for result in results:
            outbox.update(store, result)
        outbox.add(store, letters, now)


def _same_way(letter: Letter, copy: Delivery) -> bool:
    return letter.channel == copy.channel and _lane(copy).receiver in (None, *letter.recipients)


def _alerts(home: Home, copies: Sequence[Delivery], about: str, fate: str) -> list[Letter]:
    first = copies[0]
    if first.key.startswith(alerts.PREFIX):
        return []
    lines = [f"This message did not reach everyone: {first.subject}", "", *map(_problem, copies)]
    key = f"lost:{about}:{[(copy.recipient, copy.state) for copy in copies]}"
    subject = f"{_lane(first).receiver or first.channel} {fate}"
    return alerts.to_admins(home.settings, key, subject, "\n".join(lines))


def _problems(tried: _Tried) -> list[str]:
    return list(dict.fromkeys(_problem(copy) for copy in tried.values() if copy.state != "sent"))


def _problem(copy: Delivery) -> str:
    what = "Mail" if copy.channel == "mail" else "A message"
    return f"{what} to {copy.recipient} {_FATES[copy.state]}: {copy.detail or 'too old'}"
