"""What the channels share: how an attempt ends, and how a secret is read."""

import logging
from pathlib import Path
from typing import NamedTuple

from collectors.errors import HealthcheckError
from healthcheck.config.channels import ReceiverSettings
from healthcheck.store.outbox import DeliveryState

_TOO_MANY_REQUESTS = 429


class OutageError(HealthcheckError):
    """Nothing can be sent this way for now, so other messages need not try."""


class Receipt(NamedTuple):
    """What became of one recipient's copy. One that is `in_doubt` may have arrived after all."""

    state: DeliveryState
    detail: str = ""
    in_doubt: bool = False


def declined(status: int) -> Receipt:
    """No HTTP status is final: a 401 or 404 passes once the token or the address is mended."""
    detail = f"it answered with HTTP status {status}"
    if status == _TOO_MANY_REQUESTS:
        raise OutageError(detail)
    return Receipt("waiting", detail)


def read_secret(file: Path, setting: str) -> str:
    """An error names the setting and not the path, in case the secret itself was put there."""
    try:
        return file.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise OutageError(f"its {setting} cannot be read: {error.strerror}") from None


def address_of(receiver: ReceiverSettings) -> str:
    # These libraries quote addresses in their logs.
    for name in ("apprise", "urllib3"):
        logger = logging.getLogger(name)
        logger.propagate = False
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
    if receiver.url_file:
        return read_secret(receiver.url_file, "url_file")
    assert receiver.url is not None
    return receiver.url.get_secret_value().strip()
