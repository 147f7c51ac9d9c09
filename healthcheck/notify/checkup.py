"""What `doctor` asks of each channel."""

from collections.abc import Iterator, Mapping

from healthcheck import clock
from healthcheck.config.channels import ReceiverSettings
from healthcheck.config.mail import TeamSettings
from healthcheck.diagnosis import Diagnosis
from healthcheck.home import Home
from healthcheck.notify import alerts, chat, smtp, webhook
from healthcheck.notify.channels import CHANNELS
from healthcheck.notify.sending import OutageError
from healthcheck.state.coverage import array_sites
from healthcheck.state.fleet import observe
from healthcheck.store.outbox import Letter

_TEST = "This is a test from `healthcheck doctor`. It reaches you."


def check_mail(home: Home, send_test: bool) -> Iterator[Diagnosis]:
    settings, email = home.settings, home.settings.email
    yield from _check_scopes(home, {f"email.teams[{n}]": t for n, t in enumerate(email.teams)})
    if email.host is None and (settings.chat or settings.webhook or not send_test):
        yield "note", "there is no [email] host, so no report or alert is mailed"
        return
    with smtp.connection(email):
        secured = "unencrypted" if email.security == "none" else "with a verified certificate"
        signed_in = f", and signs in {email.username}" * bool(email.username)
    yield "ok", f"{email.host}:{email.server_port} answers {secured}{signed_in}"
    if not settings.report.dashboard_url:
        yield "note", "report.dashboard_url is not set, so mail has no links to the dashboard"
    if send_test:
        # One each, so that no team learns another's addresses.
        for name in sorted(set().union(*email.audiences.values())):
            letter = alerts.by_mail(settings, "test", "test message", _TEST, [name])
            if refusal := smtp.send(email, letter).get(name):
                yield "FAIL", f"a test message to {name} was refused: {refusal[1]}"
            else:
                yield "ok", f"the server took a test message for {name}"


def check_chat(home: Home, send_test: bool) -> Iterator[Diagnosis]:
    settings = home.settings
    yield from _check_scopes(home, settings.chats)
    for name, channel in settings.chats.items():
        try:
            yield "ok", f"{name} has a valid address for {chat.service_of(channel).service_name}"
            if send_test:
                yield _test(home, alerts.by_chat(settings, "test", "test message", _TEST, name))
        except OutageError as error:
            yield "FAIL", f"{name}: {error}"
    if settings.chat and not (settings.email.host or chat.listeners(settings, "alerts")):
        yield "note", "nobody hears of failed jobs; add `alerts` to a channel's topics"
    if settings.chat and not settings.report.dashboard_url:
        yield "note", "report.dashboard_url is not set, so a notice has no link to its disk's page"


def check_webhooks(home: Home, send_test: bool) -> Iterator[Diagnosis]:
    yield from _check_scopes(home, home.settings.webhooks)
    for name, hook in home.settings.webhooks.items():
        letter = webhook.call(name, "test", {})
        try:
            request = webhook.signed_request(hook, letter)
            yield "ok", f"{name} has a valid address and signing key"
            if str(request.url).startswith("http:"):
                yield "note", f"{name} is called without TLS, so its headers can be read on the way"
            if send_test:
                yield _test(home, letter)
        except OutageError as error:
            yield "FAIL", f"{name}: {error}"


def _test(home: Home, letter: Letter) -> Diagnosis:
    [(name, receipt)] = CHANNELS[letter.channel].send(home.settings, letter).items()
    if receipt.state == "sent":
        return "ok", f"{name} took a test message"
    return "FAIL", f"{name}: {receipt.detail}"


def _check_scopes(
    home: Home, audiences: Mapping[str, TeamSettings | ReceiverSettings]
) -> Iterator[Diagnosis]:
    if not any(each.sites or each.arrays for each in audiences.values()):
        return
    with home.read() as store:
        sites = array_sites(observe(store, home.settings, clock.now()))
    for who, each in audiences.items():
        unknown = (set(each.arrays) - set(sites)) | (set(each.sites) - set(sites.values()))
        for name in sorted(unknown):
            yield "FAIL", f"{who} names {name!r}, which is not in service"
