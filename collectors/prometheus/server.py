"""Asks a Prometheus server, or anything that speaks its query API, about one host at a time."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
import requests
from requests.auth import HTTPBasicAuth

from collectors.endpoint import Confined, Endpoint
from collectors.errors import ReplyError
from collectors.prometheus.exporters import (
    WANTED,
    Destination,
    Labels,
    Scrape,
    destination_of,
    gather,
    number_of,
)
from collectors.smartctl.values import get, items, words

MAX_REPLY_BYTES = 128 << 20
MAX_INSTANCES = 20_000


class TimeSeries(NamedTuple):
    """Each sample is a time and a value, which is still text."""

    labels: Labels
    samples: list[tuple[float, Any]]


class Server:
    """`selector` holds label matchers that every query also has. Raises ReplyError."""

    def __init__(self, endpoint: Endpoint, selector: str, stop: threading.Event) -> None:
        self.url, self.selector = endpoint.url, selector.strip().strip("{},")
        self.session = requests.Session()
        self.session.trust_env = False
        adapter = Confined(endpoint, MAX_REPLY_BYTES, stop)
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, adapter)
        # Compressing a reply takes the server longer than sending it does.
        self.session.headers["Accept-Encoding"] = "identity"
        secret = endpoint.password()
        if endpoint.user:
            self.session.auth = HTTPBasicAuth(endpoint.user.encode(), (secret or "").encode())
        elif secret:
            if not (secret.isascii() and secret.isprintable()):
                raise ReplyError("failed", f"{endpoint.password_file} does not hold one token")
            self.session.headers["Authorization"] = f"Bearer {secret}"

    def close(self) -> None:
        self.session.close()

    def select(self, matchers: str, instance: str | None = None) -> str:
        own = "" if instance is None else of_instance(instance)
        return "{" + ",".join(filter(None, [matchers, self.selector, own])) + "}"

    def at(self, query: str, time: float) -> list[TimeSeries]:
        return self._ask("query", query=query, time=f"{time:.3f}")

    def over(self, query: str, start: int, end: int, step: int) -> list[TimeSeries]:
        return self._ask("query_range", query=query, start=start, end=end, step=step)

    def scrape(self, instance: str, time: float, within: int = 1) -> Scrape:
        """Each series' last value. All those of one scrape have the same time."""
        query = f"last_over_time({self.select(WANTED, instance)}[{within}s])"
        return next(iter(scrapes(self.at(query, time)).values()), {})

    def _ask(self, path: str, **parameters: Any) -> list[TimeSeries]:
        try:
            response = self.session.get(f"{self.url}/api/v1/{path}", params=parameters)
        except requests.RequestException as error:
            raise ReplyError("failed", words(str(error))) from error
        if response.status_code in (401, 403):
            raise ReplyError("login refused", "check `user` and `password_file`")
        return read_reply(response.content, response.status_code)


def read_reply(data: bytes, status: int = 200) -> list[TimeSeries]:
    try:
        body = orjson.loads(data)
    except orjson.JSONDecodeError:
        body = None
    if get(body, "status") != "success":
        why = words(body, "error") or f"HTTP {status}, and not the answer of a Prometheus server"
        raise ReplyError("failed", why)
    # A server that stands in front of others warns when one of them did not answer.
    if warnings := items(body, "warnings"):
        raise ReplyError("damaged", f"its answer may be partial: {words(warnings[0])}")
    return list(_series(items(body, "data", "result")))


def _series(results: list[Any]) -> Iterator[TimeSeries]:
    for result in results:
        labels, samples = get(result, "metric"), items(result, "values") or [get(result, "value")]
        try:
            if {*map(type, labels.values())} - {str} or not all(0 <= t < 2**40 for t, _ in samples):
                raise ValueError
        except (AttributeError, TypeError, ValueError):
            raise ReplyError("damaged", "a series is not in the form of the query API") from None
        yield TimeSeries(labels, samples)


def of_instance(instance: str) -> str:
    return f"instance={orjson.dumps(instance).decode()}"


def instances(found: list[TimeSeries]) -> list[str]:
    names = sorted({series.labels.get("instance", "") for series in found})
    if len(names) > MAX_INSTANCES:
        raise ReplyError("damaged", f"it has over the limit of {MAX_INSTANCES:,} instances")
    return names


def scrapes(found: list[TimeSeries]) -> dict[float, Scrape]:
    """One host's series, by time."""
    samples: dict[float, list[tuple[Destination, int]]] = defaultdict(list)
    for labels, values in found:
        if target := destination_of(labels):
            text, pair = object(), None
            for time, value in values:
                # Most series repeat their value.
                if value != text:
                    text, number = value, number_of(value)
                    pair = None if number is None else (target, number)
                if pair:
                    samples[time].append(pair)
    return {time: gather(pairs) for time, pairs in samples.items()}
