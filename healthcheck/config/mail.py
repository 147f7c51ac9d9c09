"""Settings for mail."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from healthcheck.config.section import Section

ADMINS = "admins"
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def _one_address(text: str) -> str:
    from email.errors import HeaderParseError
    from email.policy import SMTP

    try:
        header = SMTP.header_factory("To", text)
        [address] = header.addresses
        good = text.isprintable() and not header.defects and address.addr_spec.isascii()
    except (ValueError, IndexError, AttributeError, HeaderParseError):
        good = False
    if not good:
        raise ValueError("must be one address, as name@example.org or Name <name@example.org>")
    return text


def bare_address(text: str) -> str:
    from email.policy import SMTP

    return str(SMTP.header_factory("To", text).addresses[0].addr_spec)


Address = Annotated[str, Field(max_length=320), AfterValidator(_one_address)]


class TeamSettings(Section):
    to: tuple[Address, ...] = Field(min_length=1, description="The team's addresses.")
    sites: tuple[str, ...] = Field((), description="The team gets mail about these sites.")
    arrays: tuple[str, ...] = Field((), description="The team also gets mail about these arrays.")

    @model_validator(mode="after")
    def _is_limited(self) -> Self:
        if not (self.sites or self.arrays):
            raise ValueError("name its sites or arrays; email.to is for the whole fleet")
        return self


class EmailSettings(Section):
    host: str | None = Field(
        None,
        pattern=r"^[\w.:-]+$",
        description="The SMTP server. If this is not set, no mail is sent.",
    )
    port: int | None = Field(
        None,
        ge=1,
        le=65535,
        description="The SMTP port. Default: 587 for starttls, 465 for tls, 25 for none.",
    )
    security: Literal["starttls", "tls", "none"] = Field(
        "starttls", description="starttls, tls or none. The certificate is always verified."
    )
    ca_file: Path | None = Field(
        None, description="Trust this certificate authority instead of the system's."
    )
    username: str | None = Field(None, description="The SMTP account, if the server needs one.")
    password_env: str = Field(
        "HEALTHCHECK_SMTP_PASSWORD", description="The environment variable with the SMTP password."
    )
    password_file: Path | None = Field(
        None, description="A file with the SMTP password. It is used instead of the variable."
    )
    oauth_token_url: str | None = Field(
        None,
        pattern=r"^https://\S+$",
        description="To sign in with OAuth 2, the address that issues tokens. The password is then "
        "the client secret.",
    )
    oauth_client_id: str | None = Field(None, description="The application's id, for OAuth 2.")
    oauth_scope: str = Field(
        "https://outlook.office365.com/.default", description="The scope to request, for OAuth 2."
    )
    helo_name: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9.:\[\]-]+$",
        description="The name to send in EHLO. Default: this host's full name, or its address.",
    )
    sender: Address | None = Field(None, description="The From address.")
    to: tuple[Address, ...] = Field(
        (), description="Who gets the reports and notices for the whole fleet."
    )
    admins: tuple[Address, ...] = Field(
        (), description="Who gets alerts about failed jobs and undelivered messages. Default: `to`."
    )
    notices: bool = Field(
        True,
        description="Whether to mail notices between reports, such as when a disk fails.",
    )
    timeout: int = Field(
        30,
        ge=1,
        description="Seconds to wait for each reply from the server. The reply that accepts a "
        "whole message is given at least 600.",
    )
    teams: tuple[TeamSettings, ...] = Field(
        (), description="Teams whose mail and attachments cover only their own sites or arrays."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.host is None:
            if self.to or self.teams or self.admins:
                raise ValueError("there are recipients but no `host` to send through")
        elif self.sender is None:
            raise ValueError("`sender` is needed with `host`")
        elif not (self.to or (self.teams and self.admins)):
            raise ValueError("`to` is needed with `host`, or else both `teams` and `admins`")
        elif self.username and self.security == "none":
            raise ValueError("a password is never sent in the clear; use starttls or tls")
        elif (self.oauth_token_url or self.oauth_client_id) and not (
            self.oauth_token_url and self.oauth_client_id and self.username
        ):
            raise ValueError("OAuth needs `oauth_token_url`, `oauth_client_id` and `username`")
        return self

    @property
    def audiences(self) -> dict[str, set[str]]:
        """Each list's bare addresses. A team's list is named by its sites and arrays."""
        lists = [("to", self.to), (ADMINS, self.admins or self.to)]
        lists += [
            (f"team {sorted(team.sites)} {sorted(team.arrays)}", team.to) for team in self.teams
        ]
        found: dict[str, set[str]] = {}
        for name, addresses in lists:
            found.setdefault(name, set()).update(map(bare_address, addresses))
        return found

    @property
    def server_port(self) -> int:
        return self.port or _PORTS[self.security]
