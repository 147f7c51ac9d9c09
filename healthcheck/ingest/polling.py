"""`healthcheck collect`: polls many hosts at once, and stores each array as it finishes."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from collectors.capture import Capture
from collectors.errors import HealthcheckError
from collectors.transport import Route, fetch
from healthcheck import clock
from healthcheck.config.arrays import ArraySettings
from healthcheck.config.settings import Settings
from healthcheck.ingest.captures import Summary, store_captures
from healthcheck.ingest.routes import route
from healthcheck.store import paths, polls
from healthcheck.store.database import Store
from healthcheck.words import did_you_mean

# sshd starts to drop connections at 10 pending logins, and a bastion takes them all.
_LOGIN_GAP_SECONDS = 0.05


def collect(
    store: Store,
    settings: Settings,
    arrays: Sequence[str] = (),
    wake: Collection[int] = (),
    advance: Callable[[float, float], None] = lambda done, total: None,
) -> dict[str, Summary]:
    """Poll the named arrays, or all that can be polled. The disks in `wake` are not left asleep."""
    chosen = choose(settings, arrays)
    # A poll is known by its second, so two in a row must not share one.
    if polls.any_at(store, clock.now()):
        time.sleep(1.01 - time.time() % 1)
    at = clock.now()
    routes = {}
    for array in chosen.values():
        sleepers = (
            [p for p in paths.of_array(store, array.name) if p.disk_id in wake] if wake else []
        )
        for host in array.hosts:
            addresses = [path.address for path in sleepers if path.host == host]
            routes[array.name, host] = route(array, host, addresses)
    waiting: dict[str, dict[str, Capture]] = defaultdict(dict)
    summaries = {}
    replies = fetch_all(routes, settings.collect.parallel_hosts)
    for done, ((name, host), capture) in enumerate(replies, 1):
        # The host's own name and clock count for nothing: the centre knows both.
        capture.host, capture.at = host, at
        waiting[name][host] = capture
        if len(waiting[name]) == len(chosen[name].hosts):
            captures = waiting.pop(name)
            summaries[name] = store_captures(store, name, [captures[h] for h in sorted(captures)])
        advance(done, len(routes))
    return {name: summaries[name] for name in chosen}


def choose(settings: Settings, names: Sequence[str]) -> dict[str, ArraySettings]:
    """The named arrays, or all that can be polled."""
    fleet = settings.fleet
    for name in names:
        if name not in fleet:
            close = did_you_mean(name, fleet)
            raise HealthcheckError(f"there is no array {name!r} in healthcheck.toml{close}")
        if fleet[name].transport == "push":
            raise HealthcheckError(f"array {name!r} cannot be polled: its transport is push")
    return {name: fleet[name] for name in names or fleet if fleet[name].transport != "push"}


def fetch_all(
    routes: dict[tuple[str, str], Route], parallel: int
) -> Iterator[tuple[tuple[str, str], Capture]]:
    """A host starts only when another's reply has been taken, which bounds what is in memory."""
    stop = threading.Event()
    queue = iter(routes.items())
    running: dict[Future[Capture], tuple[str, str]] = {}
    with ThreadPoolExecutor(parallel) as pool:
        try:
            while True:
                for key, next_route in islice(queue, parallel - len(running)):
                    running[pool.submit(fetch, next_route, stop)] = key
                    time.sleep(_LOGIN_GAP_SECONDS * (next_route.command[0] == "ssh"))
                if not running:
                    return
                finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
                yield running.pop(finished), finished.result()
        finally:
            stop.set()
