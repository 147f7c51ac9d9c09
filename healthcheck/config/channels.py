"""Settings for chat channels and webhooks. Their addresses are secrets."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import Field, SecretStr, model_validator

from healthcheck.config.section import Section

ChatTopic = Literal["weekly", "notices", "alerts"]


class ReceiverSettings(Section):
    url: SecretStr | None = Field(
        None, description="The address to send to. It is never shown or logged."
    )
    url_file: Path | None = Field(
        None,
        description="A file with the address. Use it instead of `url` to keep that out of backups.",
    )
    name: str | None = Field(
        None,
        pattern=r"^\w[\w .-]{0,59}$",
        description="A name for it in the outbox. Default: its sites and arrays.",
    )
    sites: tuple[str, ...] = Field(
        (),
        description="Send only news of these sites. With no `sites` or `arrays`, it gets "
        "the whole fleet.",
    )
    arrays: tuple[str, ...] = Field(
        (), description="Send news of these arrays, as well as of any `sites`."
    )
    timeout: int = Field(60, ge=1, le=600, description="Seconds to wait for an answer.")

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.url is None) == (self.url_file is None):
            raise ValueError("give either `url` or `url_file`")
        return self

    @property
    def whole_fleet(self) -> bool:
        return not (self.sites or self.arrays)

    @property
    def label(self) -> str:
        return self.name or ", ".join([*sorted(self.sites), *sorted(self.arrays)])

    def covers(self, array: str, site: str | None) -> bool:
        return self.whole_fleet or array in self.arrays or site in self.sites


class ChatSettings(ReceiverSettings):
    topics: tuple[ChatTopic, ...] | None = Field(
        None,
        description="Which messages to send: any of weekly, notices and alerts. Default: all "
        "three, but no alerts if `sites` or `arrays` is set.",
    )

    def hears(self, topic: ChatTopic) -> bool:
        if self.topics is None:
            return self.whole_fleet or topic != "alerts"
        return topic in self.topics


class WebhookSettings(ReceiverSettings):
    secret_file: Path = Field(
        description="A file with the signing key in base64, as from `openssl rand -base64 32`."
    )
    headers_file: Path | None = Field(
        None,
        description="A file of extra headers, such as a token, with `Name: value` on each line.",
    )
    ca_file: Path | None = Field(
        None, description="Trust this certificate authority instead of the public ones."
    )


_Receiver = TypeVar("_Receiver", bound=ReceiverSettings)


def by_name(kind: str, receivers: Sequence[_Receiver]) -> dict[str, _Receiver]:
    """Names do not depend on addresses, so waiting messages survive a corrected address."""
    seen: Counter[str] = Counter()
    named = {}
    for receiver in receivers:
        name = f"{kind} {receiver.label}".strip()
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = receiver
    return named
