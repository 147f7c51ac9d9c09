"""A real Ceph cluster on loopback, whose answers `check` must agree with as OSDs stop and recover.

OSDs that live in memory have no disks. So a stand-in host has some, and the one answer that is not
the cluster's own is the metadata that ties each OSD to them.
"""

import json
import os
import shlex
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lab.centre import Centre
from lab.errors import LabError
from tests.collect.samples import ata
from tests.collect.sshd import free_port
from tests.collect.standin import Host, sd

# docs/security.md gives operators the same.
CAPABILITIES = (
    "mon",
    'allow service mon r, allow command status, allow command "osd dump", '
    'allow command "osd metadata"',
    "mgr",
    'allow command "osd ok-to-stop", allow command "device ls"',
)
_OSDS = range(3)
_PATIENCE_SECONDS = 300
_KEYS = {
    "mon.": {"mon": "allow *"},
    "client.admin": {"mon": "allow *", "mgr": "allow *", "osd": "allow *"},
    "mgr.x": {"mon": "allow profile mgr", "osd": "allow *"},
    **{
        f"osd.{number}": {"mon": "allow profile osd", "mgr": "allow profile osd", "osd": "allow *"}
        for number in _OSDS
    },
}
_CONFIGURATION = """[global]
fsid = {fsid}
mon_host = v2:127.0.0.1:{port}
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
keyring = {folder}/keyring
run_dir = {folder}
crash_dir = {folder}
admin_socket = {folder}/$name.asok
log_file = {folder}/$name.log
mon_cluster_log_file = {folder}/cluster.log
mon_data = {folder}/mon
mgr_data = {folder}
osd_data = {folder}/osd$id
osd_objectstore = memstore
osd_crush_chooseleaf_type = 0
osd_pool_default_pg_autoscale_mode = off
# Otherwise an OSD in memory does not save its data when it stops.
osd_fast_shutdown = false
mgr_initial_modules = iostat
mon_data_avail_crit = 1
"""


class Cluster:
    def __init__(self, folder: Path, daemons: ExitStack) -> None:
        self.folder, self.daemons = folder, daemons
        self.conf = folder / "ceph.conf"
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, *command: str, check: bool = True) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=dict(os.environ, CEPH_CONF=str(self.conf)),
            capture_output=True,
            text=True,
            timeout=_PATIENCE_SECONDS,
        )
        if check and done.returncode:
            raise LabError(f"{shlex.join(command)} failed:\n{done.stderr}")
        return done

    def start(self, kind: str, name: str) -> None:
        command = [f"ceph-{kind}", "--foreground", "--conf", str(self.conf), "--id", name]
        quiet = subprocess.DEVNULL
        daemon = self.daemons.enter_context(subprocess.Popen(command, stdout=quiet, stderr=quiet))
        self.daemons.callback(daemon.kill)
        self.running[f"{kind}.{name}"] = daemon

    def stop(self, name: str) -> None:
        self.running[name].terminate()
        self.running[name].wait(_PATIENCE_SECONDS)

    def wait_until_all(self, word: str) -> None:
        """Until every placement group is active, and has this in its state."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            status = json.loads(self.run("ceph", "status", "--format", "json").stdout)
            rows = status["pgmap"].get("pgs_by_state", ())
            states = [set(row["state_name"].split("+")) for row in rows]
            if states and all(
                {"active", word} <= state and "stale" not in state for state in states
            ):
                return
            time.sleep(1)
        raise LabError(f"the Ceph cluster did not become {word}")

    def allows(self, *osds: int) -> bool:
        return not self.run("ceph", "osd", "ok-to-stop", *map(str, osds), check=False).returncode


@contextmanager
def _cluster(folder: Path) -> Iterator[Cluster]:
    port, fsid = free_port(), str(uuid.uuid4())
    with ExitStack() as daemons:
        cluster = Cluster(folder, daemons)
        cluster.conf.write_text(_CONFIGURATION.format(fsid=fsid, port=port, folder=folder))
        cluster.run("ceph-authtool", "--create-keyring", "keyring")
        for name, caps in _KEYS.items():
            options = [word for pair in caps.items() for word in ("--cap", *pair)]
            cluster.run("ceph-authtool", "keyring", "--gen-key", "--name", name, *options)
        address = f"[v2:127.0.0.1:{port}]"
        cluster.run("monmaptool", "--create", "--fsid", fsid, "--addv", "a", address, "map")
        cluster.run("ceph-mon", "--mkfs", "--id", "a", "--monmap", "map", "--keyring", "keyring")
        cluster.start("mon", "a")
        cluster.start("mgr", "x")
        for number in map(str, _OSDS):
            own = str(uuid.uuid4())
            cluster.run("ceph", "osd", "create", own)
            (folder / f"osd{number}").mkdir()
            cluster.run("ceph-osd", "--mkfs", "--id", number, "--osd-uuid", own)
            cluster.start("osd", number)
        cluster.run("ceph", "osd", "pool", "create", "data", "8")
        cluster.run("rados", "--pool", "data", "put", "first", "ceph.conf")
        cluster.wait_until_all("clean")
        yield cluster


def _host(cluster: Cluster) -> Host:
    """Disk Dn has OSD n. SHARED has the databases of the first two."""
    host = Host(cluster.folder / "host")
    described = json.loads(cluster.run("ceph", "osd", "metadata").stdout)
    host.add("sdz", ata("SHARED"))
    for osd in described:
        node, serial = sd(osd["id"]), f"D{osd['id']}"
        host.add(node, ata(serial))
        osd |= {"devices": node, "device_ids": f"{node}=LAB_{serial}"}
        if osd["id"] < 2:
            osd |= {"bluefs_db_devices": "sdz", "device_ids": f"{osd['device_ids']},sdz=LAB_SHARED"}
    tied = host.write("metadata.json", json.dumps(described))
    key = cluster.run("ceph", "auth", "get-or-create", "client.healthcheck", *CAPABILITIES).stdout
    keyring = host.write("etc/ceph/ceph.client.healthcheck.keyring", key)
    real = [shutil.which("ceph") or "ceph", "--conf", str(cluster.conf), "--keyring", str(keyring)]
    host.program(
        "ceph",
        f"""#!/bin/sh
[ "$2" = metadata ] || exec {shlex.join(real)} "$@"
{shlex.join(real)} "$@" > /dev/null && cat {shlex.quote(str(tied))}
""",
    )
    return host


def steps(folder: Path) -> Iterator[str]:
    """Yields what each step showed, and raises LabError at the first disagreement."""
    with _cluster(folder) as cluster:
        centre = Centre(folder / "home")
        centre.configure(transport="local", **_host(cluster).options)
        centre.command("collect")

        def expect(serial: str, wanted: str, actor: str = "ana", hold: bool = False) -> None:
            options = () if hold else ("--no-hold",)
            answer, why = centre.check(serial, actor, *options)
            if answer != wanted:
                raise LabError(f"`check {serial}` said {answer}, not {wanted}: {why}")

        def agree(serial: str, wanted: str, *osds: int, hold: bool = False) -> None:
            if cluster.allows(*osds) != (wanted == "safe"):
                raise LabError(f"the cluster's own answer for {osds} does not mean {wanted}")
            expect(serial, wanted, hold=hold)

        agree("SHARED", "wait", 0, 1)
        yield "a device that two OSDs share waits, though either could stop alone"
        for number in _OSDS:
            first, second = (other for other in _OSDS if other != number)
            agree(f"D{number}", "safe", number, hold=True)
            expect(f"D{first}", "wait", actor="ben")
            cluster.stop(f"osd.{number}")
            centre.command("check", f"D{number}", "--release")
            expect(f"D{first}", "wait")
            cluster.wait_until_all("undersized")
            agree(f"D{second}", "wait", second)
            cluster.run("rados", "--pool", "data", "get", "first", "read-back")
            cluster.start("osd", str(number))
            cluster.wait_until_all("clean")
            yield f"osd.{number} was cleared and stopped, and the others waited until it was back"
        cluster.run("ceph", "osd", "pool", "set", "data", "min_size", "3")
        cluster.wait_until_all("clean")
        agree("D0", "wait", 0)
        yield "a pool that needs every copy lets no disk go"
        cluster.stop("mon.a")
        expect("D0", "unchecked")
        if failed := centre.failed():
            raise LabError(f"a stopped OSD was taken for a failure of {failed}")
        yield "with no monitor nothing is cleared, and no disk was called failed"
