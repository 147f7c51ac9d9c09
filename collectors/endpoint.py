"""HTTP to one configured address and to no other, verified, and bounded in time and size."""

import io
import ssl
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry, parse_url

from collectors.errors import ReplyError

# After one of these, the next request would fare no better.
HOPELESS = ("unreachable", "login refused", "certificate refused")
_CONNECT_SECONDS = 15
_PORTS = {"http": 80, "https": 443}
# A busy server is asked again. One that cannot be reached, or trusted, is not.
_RETRY = Retry(
    connect=0,
    other=0,
    read=1,
    status=2,
    status_forcelist=(429, 503),
    backoff_factor=0.5,
    raise_on_status=False,
    respect_retry_after_header=False,
)


@dataclass(frozen=True, slots=True)
class Endpoint:
    """The timeouts are in seconds: for one request, and for all of them together."""

    url: str
    user: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    request_timeout: float = 120
    timeout: float = float("inf")

    def password(self) -> str | None:
        if self.password_file is None:
            return None
        try:
            return self.password_file.expanduser().read_text("utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            why = getattr(error, "strerror", "it is not UTF-8")
            raise ReplyError("failed", f"cannot read {self.password_file}: {why}") from error

    def authorities(self) -> str | bool:
        if self.ca_file is None:
            system = ssl.get_default_verify_paths()
            return system.cafile or system.capath or True
        path = str(self.ca_file.expanduser())
        try:
            ssl.create_default_context(cafile=path)
        except OSError as error:
            why = f"cannot read a certificate from {path}: {error.strerror}"
            raise ReplyError("failed", why) from error
        return path


class Confined(HTTPAdapter):
    """Sends only to its endpoint, whatever the client above it asks for. Raises ReplyError.

    Once it is stopped or out of time it still sends a DELETE, which is how a login is closed.
    """

    def __init__(self, endpoint: Endpoint, max_bytes: int, stop: threading.Event) -> None:
        super().__init__(max_retries=_RETRY)
        self.endpoint, self.max_bytes, self.stop = endpoint, max_bytes, stop
        self.authorities = endpoint.authorities()
        self.deadline = time.monotonic() + endpoint.timeout

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        self.confine(request.url or "")
        if request.method != "DELETE":
            self._check_time()
        limit = time.monotonic() + self.endpoint.request_timeout
        reply: Future[requests.Response] = Future()
        # A socket's timeout starts again with every byte, so the wait is kept apart from it.
        threading.Thread(target=self._exchange, args=(request, reply), daemon=True).start()
        while not wait([reply], 0.2).done:
            if time.monotonic() > limit:
                seconds = self.endpoint.request_timeout
                raise ReplyError("timed out", f"a request took more than {seconds:g} s")
            # A login is waited for, so that it can be closed.
            if request.method == "GET":
                self._check_time()
        response = reply.result()
        if response.is_redirect:
            self.confine(urljoin(request.url or "", response.headers["location"]))
        return response

    def confine(self, url: str) -> None:
        if _origin(url) != _origin(self.endpoint.url):
            raise ReplyError(
                "failed", f"it points to another host, which is not followed: {url[:120]!r}"
            )

    def _check_time(self) -> None:
        if self.stop.is_set():
            raise ReplyError("cut off", "the poll was stopped")
        if time.monotonic() > self.deadline:
            seconds = self.endpoint.timeout
            raise ReplyError("timed out", f"the reply was not complete after {seconds:g} s")

    def _exchange(
        self, request: requests.PreparedRequest, reply: Future[requests.Response]
    ) -> None:
        try:
            timeout = _CONNECT_SECONDS, self.endpoint.request_timeout + 1
            with super().send(request, True, timeout, self.authorities) as response:
                body = response.raw.read(self.max_bytes + 1, decode_content=True)
                response.raw.close()
            if len(body) > self.max_bytes:
                limit = f"{self.max_bytes >> 20} MiB"
                raise ReplyError("damaged", f"a reply is larger than the limit of {limit}")
            response.raw = io.BytesIO(body)
            reply.set_result(response)
        except (OSError, HTTPError) as error:
            reply.set_exception(_explained(error))
        except Exception as error:
            reply.set_exception(error)


def _origin(url: str) -> tuple[object, ...] | None:
    try:
        parts = parse_url(url)
    except HTTPError:
        return None
    return parts.scheme, parts.auth, parts.host, parts.port or _PORTS.get(parts.scheme or "")


def _explained(error: BaseException) -> ReplyError:
    """The libraries wrap the cause several times over."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "set ca_file to its issuer, and use a name that the certificate has"
        return ReplyError("certificate refused", f"{error.verify_message.rstrip('.')}; {advice}")
    outcome = "timed out" if isinstance(error, TimeoutError) else "unreachable"
    return ReplyError(outcome, (getattr(error, "strerror", None) or ascii(str(error)))[:200])
