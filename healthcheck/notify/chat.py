"""The chat channel: a title and a few lines, to any service that Apprise knows."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import orjson

from healthcheck.config.channels import ChatSettings, ChatTopic
from healthcheck.config.settings import Settings
from healthcheck.notify.inert import inert
from healthcheck.notify.sending import OutageError, Receipt, address_of, declined
from healthcheck.store.outbox import Letter
from healthcheck.words import brief

if TYPE_CHECKING:
    from apprise import NotifyBase

Severity = Literal["info", "success", "warning", "failure"]
_MOST_LINES, _LINE_LENGTH, _TITLE_LENGTH = 20, 500, 240
_STATUS = re.compile(r"\berror=(\d{3})\b")


class ChatLine(NamedTuple):
    """`link` is an address of our own making. `text` may come from anywhere."""

    text: str
    link: str | None = None


def listeners(settings: Settings, topic: ChatTopic) -> dict[str, ChatSettings]:
    return {name: chat for name, chat in settings.chats.items() if chat.hears(topic)}


def post(
    key: str, to: str, title: str, lines: Sequence[ChatLine], foot: ChatLine, severity: Severity
) -> Letter:
    """Where a service has too little room, the last of the `lines` go. The `foot` stays."""
    title = inert(brief(title, _TITLE_LENGTH))
    shown = [
        (inert(brief(text, _LINE_LENGTH)), link) for text, link in [*lines[:_MOST_LINES], foot]
    ]
    content = {"severity": severity, "lines": shown[:-1], "foot": shown[-1], "total": len(lines)}
    return Letter(f"{key}:{to}", title, (to,), orjson.dumps(content), channel="chat")


def send(settings: Settings, letter: Letter) -> dict[str, Receipt]:
    from apprise import Apprise, NotifyFormat

    [name] = letter.recipients
    service = service_of(settings.chats[name])
    markdown = service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
    room = service.body_maxlen - len(letter.subject) - len("\r\n")
    with Apprise(service).notify(
        _body(letter.content, room, markdown),
        letter.subject,
        orjson.loads(letter.content)["severity"],
        NotifyFormat.MARKDOWN if markdown else NotifyFormat.TEXT,
        timeout=2 * service.socket_read_timeout,
    ) as result:
        if result:
            return {name: Receipt("sent")}
        # Apprise's own words may quote the address, so only the status is taken from them.
        status = _STATUS.search(" ".join(entry.message for entry in result.logs()))
    if status is None:
        raise OutageError(
            f"{service.service_name} could not be reached, or did not take it in time"
        )
    return {name: declined(int(status[1]))}


def service_of(chat: ChatSettings) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    # A redirect would turn the POST into a GET, whose 200 would pass for delivery.
    # With no image address, readers' programs fetch no icon from a third party.
    asset = AppriseAsset(
        app_id="storage-healthcheck", http_redirects=False, image_url_mask="", image_url_logo=""
    )
    service = Apprise.instantiate(address_of(chat), asset)
    if service is None:
        raise OutageError("its address is not one that Apprise can use")
    service.socket_connect_timeout = service.socket_read_timeout = chat.timeout
    return service


def _body(content: bytes, room: int, markdown: bool) -> str:
    def written(text: str, link: str | None) -> str:
        if link is None:
            return text
        return f"{text} [Open]({link})" if markdown else f"{text} {link}"

    message = orjson.loads(content)
    lines = [written(*line) for line in message["lines"]]
    while True:
        left_out = message["total"] - len(lines)
        more = [f"And {left_out:,} more."] if left_out else []
        parts = [*lines, *more, written(*message["foot"])]
        body = ("\n\n" if markdown else "\n").join(parts)
        if len(body) <= room or len(lines) <= 1:
            return body
        lines.pop()
