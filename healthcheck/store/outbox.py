"""Messages that wait to be sent, and what became of them for each recipient."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import orjson

from healthcheck.clock import DAY
from healthcheck.store.database import Store, among

# By then the next report has taken its place.
EXPIRES_AFTER = 7 * DAY
DeliveryState = Literal["waiting", "sent", "refused", "expired"]
_DELIVERIES = """SELECT id, key, subject, queued_at, recipient, state, attempts, tried_at, detail,
                        channel
                 FROM messages JOIN deliveries ON message_id = id"""


@dataclass(frozen=True, slots=True)
class Letter:
    """One with a key that the outbox already holds is not sent again.

    `audiences` names the lists of addresses that it is meant for. It waits until its recipient
    has taken all earlier ones of its `thread`.
    """

    key: str
    subject: str
    recipients: tuple[str, ...]
    content: bytes
    audiences: tuple[str, ...] = ()
    channel: str = "mail"
    thread: str | None = None


@dataclass(frozen=True, slots=True)
class Delivery:
    message_id: int
    key: str
    subject: str
    queued_at: int
    recipient: str
    state: DeliveryState
    attempts: int
    tried_at: int | None
    detail: str
    channel: str


def add(store: Store, letters: Iterable[Letter], at: int) -> None:
    with store.write():
        for letter in letters:
            made = store.rows(
                "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
                letter.key,
                letter.subject,
                at,
                among(letter.audiences),
                letter.channel,
                letter.thread,
            )
            for (number,) in made:
                sql = "INSERT INTO message_contents VALUES (?, ?)"
                store.conn.execute(sql, (number, letter.content))
                _address(store, number, letter.recipients)


def _address(store: Store, message_id: int, recipients: Iterable[str]) -> None:
    store.conn.executemany(
        "INSERT OR IGNORE INTO deliveries VALUES (?, ?, 'waiting', 0, NULL, '')",
        ((message_id, recipient) for recipient in recipients),
    )


def redirect(store: Store, message_id: int, content: bytes, recipients: Iterable[str]) -> None:
    """Those of the recipients who have no copy yet get one, with this content."""
    sql = "UPDATE message_contents SET content = ? WHERE message_id = ?"
    store.conn.execute(sql, (content, message_id))
    _address(store, message_id, recipients)


def withdraw(store: Store, copies: Iterable[Delivery]) -> None:
    store.conn.executemany(
        "DELETE FROM deliveries WHERE message_id = ? AND recipient = ?",
        ((copy.message_id, copy.recipient) for copy in copies),
    )


def audiences(store: Store, message_id: int) -> list[str]:
    return list(
        orjson.loads(store.value("SELECT audiences FROM messages WHERE id = ?", message_id))
    )


def content(store: Store, message_id: int) -> bytes:
    found: bytes = store.value(
        "SELECT content FROM message_contents WHERE message_id = ?", message_id
    )
    return found


def next_in_line(store: Store) -> list[Delivery]:
    """The copies that wait, but for those behind another of their thread."""
    rows = store.rows(
        f"""{_DELIVERIES} WHERE state = 'waiting' AND (thread IS NULL OR id IN (
                SELECT min(id) FROM messages JOIN deliveries ON message_id = id
                WHERE state = 'waiting' GROUP BY recipient, thread))
            ORDER BY id, recipient"""
    )
    return [Delivery(*row) for row in rows]


def undelivered(store: Store) -> list[Delivery]:
    return [Delivery(*row) for row in store.rows(f"{_DELIVERIES} WHERE state != 'sent'")]


def since(store: Store, moment: int) -> list[Delivery]:
    """All that still wait or were queued or tried since the moment, newest first."""
    rows = store.rows(
        f"""{_DELIVERIES} WHERE state = 'waiting' OR coalesce(tried_at, queued_at) >= ?
            ORDER BY id DESC, recipient""",
        moment,
    )
    return [Delivery(*row) for row in rows]


def update(store: Store, delivery: Delivery) -> None:
    store.conn.execute(
        """UPDATE deliveries SET state = ?, attempts = ?, tried_at = ?, detail = ?
           WHERE message_id = ? AND recipient = ?""",
        (
            *(delivery.state, delivery.attempts, delivery.tried_at, delivery.detail),
            *(delivery.message_id, delivery.recipient),
        ),
    )


def revive(store: Store, now: int) -> None:
    """Put back in the queue what was refused or given up, unless it is too old."""
    store.conn.execute(
        """UPDATE deliveries SET state = 'waiting' WHERE state IN ('refused', 'expired')
           AND message_id IN (SELECT id FROM messages WHERE queued_at >= ?)""",
        (now - EXPIRES_AFTER,),
    )


def prune(store: Store, before: int) -> None:
    store.conn.execute(
        """DELETE FROM messages WHERE queued_at < ?
           AND id NOT IN (SELECT message_id FROM deliveries WHERE state = 'waiting')""",
        (before,),
    )
