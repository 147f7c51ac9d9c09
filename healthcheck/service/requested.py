"""Reports asked for on the dashboard: made one at a time, each with its progress."""

import secrets
import shutil
import threading
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal

import orjson

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.report.contents import Scope
from healthcheck.report.files import render_files, write_files
from healthcheck.report.issue import on_demand
from healthcheck.report.press import second_press
from healthcheck.service.children import Child, ChildError
from healthcheck.service.locks import BusyError

STEPS = ("Starting", "Scoring the disks", "Laying out the pages", "Saving")
KEPT = 10


@dataclass(frozen=True, slots=True)
class Request:
    """`result` is the verdict once it is done, or why it failed."""

    id: str
    by: str
    at: int
    as_of: date
    scope: Scope
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    step: int = 0
    result: str = ""


def folder_of(home: Home, request_id: str = "") -> Path:
    return home.reports / "requested" / request_id


class Requests:
    """The last few, which are forgotten when the service stops."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.all: dict[str, Request] = {}
        self._lock, self._turn = threading.Lock(), threading.Lock()
        shutil.rmtree(folder_of(home), ignore_errors=True)

    def start(self, by: str, as_of: date, scope: Scope) -> Request:
        with self._lock:
            unmade = [r for r in self.all.values() if r.state in ("waiting", "running")]
            for other in unmade:
                if (other.as_of, other.scope) == (as_of, scope):
                    return other
            if len(unmade) >= KEPT:
                raise BusyError(f"{KEPT} reports are waiting to be made. Ask again later.")
            request = Request(secrets.token_hex(8), by, clock.now(), as_of, scope)
            made = [key for key, other in self.all.items() if other not in unmade]
            dropped = made[: max(0, len(self.all) + 1 - KEPT)]
            for old in dropped:
                shutil.rmtree(folder_of(self.home, old), ignore_errors=True)
            # A new dictionary, because pages may be reading the old one.
            kept = {key: other for key, other in self.all.items() if key not in dropped}
            self.all = kept | {request.id: request}
        threading.Thread(target=self._make, args=[request], daemon=True).start()
        return request

    def _make(self, request: Request) -> None:
        def advance(line: str) -> None:
            if line in STEPS:
                self._note(replace(request, state="running", step=STEPS.index(line)))

        with self._turn:
            try:
                advance(STEPS[0])
                with closing(Child(self.home, self.home.settings.schedule.job_timeout)) as child:
                    verdict = child.run("report", orjson.dumps(request).decode(), advance)
                self._note(replace(request, state="done", step=len(STEPS), result=verdict))
            except (ChildError, OSError) as error:
                self._note(replace(request, state="failed", result=str(error)))

    def _note(self, request: Request) -> None:
        with self._lock:
            self.all[request.id] = request


def write_requested(home: Home, request: str) -> str:
    """The child's half. It prints each step as it begins."""
    asked = orjson.loads(request)
    scope = Scope(tuple(asked["scope"]["arrays"]), tuple(asked["scope"]["sites"]))
    print(STEPS[1], flush=True)
    with second_press(home.database) as press:
        report = on_demand(home, date.fromisoformat(asked["as_of"]), scope)
        print(STEPS[2], flush=True)
        files = render_files(report, press=press)
    print(STEPS[3], flush=True)
    write_files(files, folder_of(home, asked["id"]))
    return report.verdict
