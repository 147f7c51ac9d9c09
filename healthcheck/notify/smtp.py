"""Speaking to the mail server. Nothing is sent before its certificate has been verified."""

import base64
import os
import re
import smtplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.utils import parseaddr

from collectors.errors import HealthcheckError
from healthcheck.config.mail import EmailSettings
from healthcheck.notify.oauth import access_token
from healthcheck.store.outbox import Letter

UNCONFIRMED = "it was sent the whole message, and never said whether it took it"
# RFC 5321, 4.5.3.2.6: the server is working on the message by then, so giving up makes duplicates.
_ACCEPTANCE_SECONDS = 600
_SEND_THE_MESSAGE, _TOO_LARGE = 354, 552
_FULL_NAME = re.compile(
    r"(?!localhost)([A-Za-z0-9-]+\.)+(?!(localdomain|arpa)$)[A-Za-z][A-Za-z0-9-]*"
)


class MailError(HealthcheckError):
    """Nobody got the message."""


class RejectedError(MailError):
    """The server turned this message down, and may take another. A `code` from 500 up is final."""

    def __init__(self, text: str, code: int) -> None:
        super().__init__(text)
        self.code = code


class _Client(smtplib.SMTP):
    """Waits long for the one reply that follows a message."""

    _last_code = 0

    def getreply(self) -> tuple[int, bytes]:
        after_message, self._last_code = self._last_code == _SEND_THE_MESSAGE, 0
        if self.sock:
            self.sock.settimeout(max(self.timeout, _ACCEPTANCE_SECONDS * after_message))
        try:
            self._last_code, words = super().getreply()
        except smtplib.SMTPServerDisconnected:
            if after_message:
                raise smtplib.SMTPDataError(0, UNCONFIRMED) from None
            raise
        return self._last_code, words


class _TlsClient(_Client, smtplib.SMTP_SSL):
    pass


def send(settings: EmailSettings, letter: Letter) -> dict[str, tuple[int, str]]:
    """The server's code and words for each recipient that it did not take."""
    with connection(settings) as server:
        try:
            sender = parseaddr(settings.sender or "")[1]
            refused = server.sendmail(sender, list(letter.recipients), letter.content)
        except smtplib.SMTPRecipientsRefused as error:
            # A 421 ends the talk early, and then not even those already accepted get it.
            cut_short = (421, b"the server closed the connection")
            refused = {name: error.recipients.get(name, cut_short) for name in letter.recipients}
    return {name: (code, _reply(code, words)) for name, (code, words) in refused.items()}


@contextmanager
def connection(settings: EmailSettings) -> Iterator[smtplib.SMTP]:
    """Connected, encrypted and signed in, as the settings ask."""
    if settings.host is None:
        raise MailError("no mail server is set; add [email] to healthcheck.toml")
    password = _password(settings)
    try:
        with closing(_open(settings, settings.host)) as server:
            if settings.security == "starttls":
                server.starttls(context=_trust(settings))
            server.ehlo_or_helo_if_needed()
            if settings.oauth_token_url:
                _sign_in_with_token(server, settings, password)
            elif settings.username:
                server.login(settings.username, password)
            yield server
            # The message is already accepted, so a rude goodbye must not get it sent again.
            with suppress(OSError):
                server.quit()
    except (OSError, UnicodeError) as error:
        text = f"{settings.host}:{settings.server_port}: {_masked(_explain(error), password)}"
        if isinstance(error, smtplib.SMTPDataError):
            raise RejectedError(text, error.smtp_code) from None
        if isinstance(error, smtplib.SMTPSenderRefused):
            # But for its size, this is about our settings, and goes through once they are mended.
            raise RejectedError(text, _TOO_LARGE * (error.smtp_code == _TOO_LARGE)) from None
        raise MailError(text) from None


def _open(settings: EmailSettings, host: str) -> smtplib.SMTP:
    address = (host, settings.server_port, settings.helo_name or socket.getfqdn())
    if settings.security == "tls":
        server: _Client = _TlsClient(*address, timeout=settings.timeout, context=_trust(settings))
    else:
        server = _Client(*address, timeout=settings.timeout)
    if server.sock and not (settings.helo_name or _FULL_NAME.fullmatch(server.local_hostname)):
        # RFC 5321, 4.1.4: a host without a full name gives its address.
        ours = server.sock.getsockname()[0]
        server.local_hostname = f"[{'IPv6:' * (':' in ours)}{ours}]"
    return server


def _sign_in_with_token(server: smtplib.SMTP, settings: EmailSettings, secret: str) -> None:
    token = access_token(settings, secret, _trust(settings))
    first = f"user={settings.username}\1auth=Bearer {token}\1\1"
    # A challenge is the server's refusal, which it completes after an empty line.
    server.auth("XOAUTH2", lambda challenge=None: first if challenge is None else "")


def _masked(text: str, password: str) -> str:
    """A server may quote what it was sent, plain or in base64."""
    if not password:
        return text

    def hide(word: re.Match[str]) -> str:
        with suppress(ValueError):
            sent = base64.b64decode(word[0] + "==")
            if password.encode() in sent or b"auth=Bearer" in sent:
                return "***"
        return word[0]

    return re.sub(r"[A-Za-z0-9+/]{4,}=*", hide, text.replace(password, "***"))


def _trust(settings: EmailSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise MailError(f"email.ca_file: {settings.ca_file}: {error.strerror}") from None


def _password(settings: EmailSettings) -> str:
    if not settings.username:
        return ""
    if settings.password_file:
        try:
            password = settings.password_file.read_text("utf-8-sig", "replace").rstrip("\r\n")
        except OSError as error:
            raise MailError(f"{settings.password_file}: {error.strerror}") from None
    else:
        password = os.environ.get(settings.password_env, "")
    if not password:
        raise MailError(
            f"there is no password in {settings.password_file or settings.password_env}"
        )
    return password


def _explain(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted ({error.verify_message}); see email.ca_file"
        case smtplib.SMTPAuthenticationError():
            words = _reply(error.smtp_code, error.smtp_error)
            return f"it refused the username or password: {words}"
        case smtplib.SMTPDataError(smtp_code=0):
            return UNCONFIRMED
        case smtplib.SMTPResponseException():
            return _reply(error.smtp_code, error.smtp_error)
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return f"{error} Check email.security and email.port."
        case UnicodeError():
            return "the host name is malformed, or the username or password is not ASCII"
    return getattr(error, "strerror", None) or str(error)


def _reply(code: int, words: bytes | str) -> str:
    text = words.decode("utf-8", "replace") if isinstance(words, bytes) else words
    return f"{code} {' '.join(text.split())[:300]}"
