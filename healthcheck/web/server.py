"""The one process that a site runs."""

import gc
import logging
import os
import secrets
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

import waitress

from collectors.errors import HealthcheckError
from healthcheck.home import Home
from healthcheck.ingest.delivered import MAX_PUSH_BYTES
from healthcheck.notify.delivery import halt_deliveries
from healthcheck.service.accounts import digest, first_user_command
from healthcheck.service.locks import holding
from healthcheck.service.restore import refuse_if_unfinished
from healthcheck.service.runner import exit_when_told, report_stop
from healthcheck.service.scheduler import Scheduler
from healthcheck.store import users
from healthcheck.store.database import StoreError
from healthcheck.web.app import create_app
from healthcheck.web.context import THREADS, Shared


def serve(
    home: Home, host: str, port: int, scheduled: bool, say: Callable[[str], None]
) -> NoReturn:
    refuse_if_unfinished(home)
    _tune_process()
    with holding(home, "serve"):
        try:
            with home.write():
                home = replace(home, established=True)
            scheduler = Scheduler(home) if scheduled else None
            app = create_app(home, scheduler)
        except StoreError as error:
            report_stop(home, "the service cannot start", error)
            raise
        try:
            server = waitress.create_server(
                app,
                host=host,
                port=port,
                threads=THREADS,
                ident="",
                max_request_body_size=MAX_PUSH_BYTES + 1,
                max_request_header_size=32 << 10,
                # The application drops them itself, unless they come from web.proxies.
                clear_untrusted_proxy_headers=False,
            )
        except (OSError, ValueError) as error:
            text = f"cannot listen on {host}:{port}: {error}; see --host and --port"
            raise HealthcheckError(text) from error
        state: Shared = app.extensions["healthcheck"]
        state.snapshots.latest.index.warm()
        threading.Thread(target=state.snapshots.keep_current, daemon=True).start()
        if scheduler:
            scheduler.start()
        exit_when_told(home, 0)
        port = getattr(server, "effective_port", port)
        _greet(state, f"http://{f'[{host}]' if ':' in host else host}:{port}", say)
        server.run()
    # Let a letter finish. A job is not waited for: it ends with us, and runs again at the start.
    with halt_deliveries(home, 10):
        os._exit(0)


def _tune_process() -> None:
    os.umask(0o027)
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    for chatty in ("apscheduler", "waitress"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    # While the snapshot is renewed, a page waits less for the interpreter and for the collector.
    sys.setswitchinterval(0.001)
    gc.set_threshold(50_000, 50, 100)


def _greet(state: Shared, address: str, say: Callable[[str], None]) -> None:
    with state.home.read() as store:
        nobody = not (users.everyone(store) or state.home.settings.web.sso_user_header)
    say(f"Dashboard: {address}")
    if nobody and state.snapshots.latest.report.simulated:
        key = secrets.token_urlsafe(32)
        state.guest_keys[digest(key)] = True
        say(f"Simulated data. Open this link to sign in, once: {address}/login/once?key={key}")
    elif nobody:
        say(f"Nobody can sign in yet. Add the first user with: {first_user_command(state.home)}")
