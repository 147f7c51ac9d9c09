"""A polled stand-in host under a clock that the test moves, driven through the command."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from healthcheck import clock
from healthcheck.cli.main import healthcheck
from healthcheck.home import Home
from healthcheck.notify.notices import take_new
from healthcheck.report.contents import Scope
from healthcheck.report.issue import on_demand
from tests.collect.layouts import pool
from tests.collect.samples import ata
from tests.collect.standin import Host, capture, configure

MONDAY_MORNING = int(datetime(2026, 3, 2, 8, tzinfo=UTC).timestamp())
MINUTE, HOUR, DAY = 60, clock.HOUR, clock.DAY


def node(serial):
    """Disk A is sda, and sits in slot 0."""
    return f"sd{serial.lower()}"


class Rack:
    def __init__(self, folder, monkeypatch):
        self.folder, self.now = folder, MONDAY_MORNING
        monkeypatch.setattr(clock, "now", lambda: self.now)
        self.host = Host(folder / "host")
        self.configure()

    @property
    def home(self):
        return Home(self.folder / "home")

    def configure(self, *others, more="", **settings):
        configure(self.home, self.host.array("tank", **settings), *others, more=more)

    def fit(self, serials, host=None, slots=True, **smart):
        for serial in serials:
            slot = ord(serial) - ord("A") if slots else None
            (host or self.host).add(node(serial), ata(serial, **smart), slot=slot)
            # What md kept of it while it was away.
            shutil.rmtree(self.host.sysfs / "block" / f"{node(serial)}1", ignore_errors=True)

    def renew(self, old, new):
        """Another disk in the same bay, under the same name."""
        self.host.add(node(old), ata(new))

    def pull(self, serials):
        for serial in serials:
            self.host.remove(node(serial))

    def md(self, level, members, **more):
        """`members` is like "A B(F) C(S)"."""
        names = [f"{node(member[0])}1{member[1:]}" for member in members.split()]
        self.host.md("md0", level, names, **more)

    def zfs(self, level, serials, state="ONLINE", host=None, spares="", **rows):
        """One vdev. `rows` has the rest of a member's line, where it is not sound."""
        lines = [f"tank {state} 0 0 0"] + [f"  {level}-0 {state} 0 0 0"] * bool(level)
        indent = "    " if level else "  "
        lines += [f"{indent}/dev/{node(s)}1 {rows.get(s, 'ONLINE 0 0 0')}" for s in serials]
        lines += ["spares"] * bool(spares) + [f"  /dev/{node(s)}1 AVAIL" for s in spares]
        for serial in serials + spares:
            if ((host or self.host).sysfs / "block" / node(serial)).exists():
                (host or self.host).label(f"{node(serial)}1", "zfs_member", "tank")
        (host or self.host).zpool(pool("\n".join(lines), state))

    def run(self, *words, by="ann"):
        arguments = ["--home", str(self.home.path), *map(str, words)]
        return CliRunner().invoke(
            healthcheck, arguments, env={"SUDO_USER": by}, catch_exceptions=False
        )

    def poll(self, after=MINUTE):
        self.now += after
        return self.run("collect")

    def deliver(self, after=MINUTE, dated=0, edit=lambda text: text, name="node1"):
        """Import a capture that the host takes now, with its clock `dated` seconds ahead."""
        self.now += after
        file = self.folder / "capture.jsonl"
        file.write_bytes(edit(capture(self.host, self.now + dated, name, array="tank")))
        return self.run("import", file)

    def check(self, serial, *options, by="ann"):
        """The answer, and all that was printed."""
        self.now += MINUTE
        result = self.run("check", serial, *options, by=by)
        answer = result.stdout.partition("Safety:")[2].split()[0]
        assert (result.exit_code == 0) == (answer == "safe")
        return answer, result.output

    def answer(self, serial, by="ann"):
        return self.check(serial, "--no-hold", by=by)[0]

    def record(self, *words):
        self.now += MINUTE
        result = self.run("record", *words)
        assert result.exit_code == 0, result.output
        return result.stdout

    def report(self, days_ago=0, *arrays):
        return on_demand(self.home, clock.today() - timedelta(days_ago), Scope(arrays))

    def work(self):
        return {a.disk.last.serial: (a.concern.cause, a.safety.answer) for a in self.report().work}

    def findings(self):
        return [(f.kind, "".join(d.last.serial for d in f.disks)) for f in self.report().findings]

    def disks(self):
        return {disk["serial"]: disk for disk in json.loads(self.run("disks", "--json").stdout)}

    def failed(self):
        """The serials that count as failures, which the database's view must agree with."""
        found = {serial for serial, disk in self.disks().items() if disk["failed_on"]}
        with self.home.read() as store:
            rows = store.rows("SELECT serial FROM failures JOIN disks ON id = disk_id")
        assert found == {serial for (serial,) in rows}
        return "".join(sorted(found))

    def news(self):
        report = self.report()
        with self.home.write() as store:
            return sorted(news.kind for news in take_new(store, report))


@pytest.fixture
def rack(tmp_path, monkeypatch):
    return Rack(tmp_path, monkeypatch)


@pytest.fixture
def raid5(rack):
    """A, B, C and D, sound and polled once."""
    rack.fit("ABCD")
    rack.md("raid5", "A B C D")
    rack.poll()
    return rack
