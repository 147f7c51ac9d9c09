"""What `doctor` asks of the mail server."""

from collections.abc import Iterator
from email.utils import parseaddr
from typing import Literal

from healthcheck.config.settings import Settings
from healthcheck.mail import alerts, smtp


def check_mail(
    settings: Settings, send_test: bool
) -> Iterator[tuple[Literal["ok", "note", "FAIL"], str]]:
    email = settings.email
    if email.host is None and not send_test:
        yield "note", "there is no [email] host, so no report or alert is mailed"
        return
    with smtp.connection(email):
        secured = "unencrypted" if email.security == "none" else "with a verified certificate"
        signed_in = f", and signs in {email.username}" * bool(email.username)
    yield "ok", f"{email.host}:{email.server_port} answers {secured}{signed_in}"
    if not settings.report.dashboard_url:
        yield "note", "report.dashboard_url is not set, so mail has no links to the dashboard"
    if send_test:
        everyone = (*email.to, *email.admins, *(name for team in email.teams for name in team.to))
        # One each, so that no team learns another's addresses.
        for name in dict.fromkeys(parseaddr(address)[1] for address in everyone):
            text = "This is a test from `healthcheck doctor`. Mail reaches you."
            letter = alerts.alert(settings, "test", "test message", text, [name])
            if refusal := smtp.send(email, letter).get(name):
                yield "FAIL", f"a test message to {name} was refused: {refusal[1]}"
            else:
                yield "ok", f"the server took a test message for {name}"
