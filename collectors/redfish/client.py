"""One login to a management processor, closed whatever happens."""

import contextlib
import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import orjson
import redfish
from redfish.messages import RedfishPasswordChangeRequiredError
from redfish.rest import v1

from collectors.endpoint import Confined, Endpoint
from collectors.errors import ReplyError
from collectors.smartctl.values import Document, words

ROOT = "/redfish/v1/"
MAX_REPLY_BYTES = 4 << 20
_NO_SESSIONS = ("HTTP 404", "HTTP 405", "HTTP 501")
# None is a resource that the processor says it does not have.
Get = Callable[[str], Document | None]

# The library reports each quirk of a processor that it has already worked around.
logging.getLogger("redfish").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", module="redfish")


@contextlib.contextmanager
def logged_in(endpoint: Endpoint, stop: threading.Event) -> Iterator[Get]:
    # Left to itself the library verifies nothing without a CA file, and follows any redirect.
    adapter = Confined(endpoint, MAX_REPLY_BYTES, stop)
    with contextlib.closing(adapter):
        with _explained():
            client = redfish.redfish_client(
                endpoint.url, endpoint.user, endpoint.password(), max_retry=0, https_adapter=adapter
            )
        try:
            with _explained():
                client.login_url = _path(adapter, client.login_url)
                _log_in(client)
            yield lambda link: _get(client, _path(adapter, link))
        finally:
            with contextlib.suppress(ReplyError), _explained():
                client.logout()


def _log_in(client: Any) -> None:
    try:
        client.login(auth=redfish.AuthMethod.SESSION)
    except v1.SessionCreationError as error:
        if not str(error).startswith(_NO_SESSIONS):
            raise
        client.login(auth=redfish.AuthMethod.BASIC)


def _path(adapter: Confined, link: str) -> str:
    try:
        url = urljoin(adapter.endpoint.url + ROOT, link)
        parts = urlsplit(url)
    except ValueError as error:
        raise ReplyError("damaged", f"it gave a link that is no address: {link[:80]!r}") from error
    adapter.confine(url)
    return f"{parts.path}?{parts.query}" if parts.query else parts.path


def _get(client: Any, path: str) -> Document | None:
    with _explained():
        response = client.get(path, headers={"Accept": "application/json"})
    if response.status in (400, 404, 405, 501):
        return None
    if response.status != 200:
        outcome = "login refused" if response.status in (401, 403) else "failed"
        raise ReplyError(outcome, f"HTTP {response.status} for {words(path)}")
    try:
        body = orjson.loads(response.read)
    except orjson.JSONDecodeError:
        body = None
    if type(body) is not dict:
        raise ReplyError("damaged", f"{words(path)} is not a JSON object")
    return None if "error" in body else body


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ReplyError:
        raise
    except v1.InvalidCredentialsError as error:
        raise ReplyError("login refused", "check `user` and `password_file`") from error
    except RedfishPasswordChangeRequiredError as error:
        raise ReplyError("login refused", "the account's password must be changed") from error
    except v1.SessionCreationError as error:
        raise ReplyError("login refused", words(str(error))) from error
    except v1.JsonDecodingError as error:
        raise ReplyError("damaged", f"{ROOT} is not JSON: is this a Redfish service?") from error
    except Exception as error:
        # The library trusts the shape of what it is sent, and so can raise anything.
        if isinstance(error.__cause__, ReplyError):
            raise error.__cause__ from None
        raise ReplyError("failed", words(str(error.__cause__ or error))) from error
