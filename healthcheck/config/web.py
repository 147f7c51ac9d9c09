"""Settings for the dashboard and the API."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, IPvAnyNetwork, model_validator

from healthcheck.config.section import Section

_Header = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]*$")]


class WebSettings(Section):
    host: str = Field(
        "127.0.0.1",
        description="The address to listen on. If it is not loopback, put a TLS proxy in front.",
    )
    port: int = Field(8080, ge=1, le=65535, description="The port to listen on.")
    login_hours: int = Field(12, ge=1, le=8760, description="How many hours a sign-in lasts.")
    proxies: tuple[IPvAnyNetwork, ...] = Field(
        (), description="The proxy's addresses or networks. Only these may send forwarded headers."
    )
    sso_user_header: _Header | None = Field(
        None,
        description="The header in which the proxy sends the user's name. Setting it turns on "
        "single sign-on.",
    )
    sso_secret_file: Path | None = Field(
        None, description="A file with the secret that the proxy sends as X-Proxy-Secret."
    )
    sso_groups_header: _Header | None = Field(
        None,
        description="The header in which the proxy lists the user's groups, separated by commas.",
    )
    sso_operator_group: str | None = Field(
        None,
        min_length=1,
        description="Single sign-on users in this group are operators. The others are viewers.",
    )

    @model_validator(mode="after")
    def _sso_has_a_proxy(self) -> Self:
        # An address alone would let any local user on the proxy's host name themselves.
        if self.sso_user_header and not (self.proxies and self.sso_secret_file):
            raise ValueError("`sso_user_header` needs `proxies` and `sso_secret_file`")
        if bool(self.sso_groups_header) != bool(self.sso_operator_group):
            raise ValueError("`sso_groups_header` and `sso_operator_group` go together")
        return self
