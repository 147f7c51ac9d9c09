"""The channels that the outbox delivers through. A new one is a module and a row here."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from healthcheck.config.settings import Settings
from healthcheck.notify import chat, mail, webhook
from healthcheck.notify.sending import Receipt
from healthcheck.store.outbox import Letter


@dataclass(frozen=True, slots=True)
class Channel:
    """`send` gives each recipient's receipt, or raises an OutageError.

    `receivers` names the configured receivers, where each has a server of its own. Mail has none,
    since one server takes the copies for everyone.
    """

    send: Callable[[Settings, Letter], Mapping[str, Receipt]]
    receivers: Callable[[Settings], Collection[str]] | None = None
    expires: bool = True


CHANNELS = {
    "mail": Channel(mail.send),
    "chat": Channel(chat.send, lambda settings: settings.chats),
    # No later report makes up for a lost `done`: its ticket would stay open.
    "webhook": Channel(webhook.send, lambda settings: settings.webhooks, expires=False),
}
