#!/usr/bin/env python3
"""The storage-healthcheck agent: finds this host's disks and prints what smartctl says of them.

It needs Python 3.6 and smartctl, and only reads. Its output, a capture, is JSON lines that the
centre parses. Options come from /etc/healthcheck-agent.json; DEFAULTS lists them.
"""

import argparse
import contextlib
import fcntl
import fnmatch
import glob
import gzip
import hashlib
import json
import os
import re
import select
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

FORMAT = 1
# Rises when the agent starts to send something that `safe` needs. Older captures still import.
REVISION = 2
CONFIG = "/etc/healthcheck-agent.json"
DEFAULTS: Dict[str, Any] = {
    "array": "",
    "host": "",
    "smartctl": "smartctl",
    "sysfs": "/sys",
    "state": "",
    "devices": [],
    "exclude": [],
    "parallel_disks": 32,
    "disk_timeout": 45,
    "max_skips": 3,
    "wake": [],
    "skip": [],
}
HEARTBEAT_SECONDS = 5
MAX_REPORT_BYTES = 1 << 20
MAX_TOOL_BYTES = 4 << 20
SPOOL_CAPTURES, SPOOL_BYTES = 120, 256 << 20
ASLEEP = re.compile(r"Device is in [A-Za-z_ ()]{1,40} mode, exit\(")
# How its volumes' names begin, and the partition types of its data, journal, database and log.
CEPH_SIGNS = "ceph-|4fbd7e29-|45b0969e-|30cd0809-|5ce17fce-"
MAX_CLUSTER_BYTES = 64 << 20
MAX_CONTROLLERS = 16

_CEPH_KEY = "etc/ceph/ceph.client.healthcheck.keyring"
_CEPH_NOT_SET_UP = re.compile(r"unable to find a keyring|error calling conf_read_file")
_CEPH_ROLES = {"": "bluestore_bdev", "/db": "bluefs_db", "/wal": "bluefs_wal"}
_CEPH_QUESTIONS_AT_ONCE = 8
_MEGARAID_TOOLS = ("storcli", "perccli", "storcli2", "perccli2")
_TOOL_FOLDERS = ["/usr/local/sbin", "/usr/sbin", "/sbin"]
_TOOL_FOLDERS += ["/opt/MegaRAID/" + tool for tool in _MEGARAID_TOOLS]
_TOOL_FOLDERS += ["/opt/smartstorageadmin/ssacli/bin", "/usr/Arcconf", "/usr/StorMan"]
# smartctl's -d for the disks behind a volume: by its driver, or else by the volume's name.
_ROUTES = {"hpsa": "cciss", "smartpqi": "cciss", "aacraid": "aacraid"}
_VOLUME_NAMES = {"cciss": r"LOGICAL VOLUME", "aacraid": r'(?i)vendor"?: *"?(Adaptec|ASR-?\d)'}
# How many numbers each has, and how many are tried at a time until none of them answers.
_NUMBERS = {"cciss": (128, 16), "aacraid": (256, 32)}
NOTHING_THERE = re.compile(r"No such device|open device.*failed: (?!Permission|Operation not)")
_ANSWER = re.compile(r'(?i)(serial.number|product)"?:|' + ASLEEP.pattern)
_MEMBER_LABELS = ("linux_raid_member", "zfs_member", "btrfs", "ceph_bluestore")
# Boot and reserved partitions are smaller, and most hosts have no other that lacks a signature.
_SMALLEST_RAW_SECTORS = 64 << 11
_NOT_READY = re.compile(r"sense_key=2 asc=(\w{1,2}) ascq=(\w{1,2})")
_LINK_FOLDERS = ("", "/dev/", "/dev/disk/by-id/", "/dev/disk/by-vdev/", "/dev/mapper/")
# The centre has judged the capture itself, so sending it again cannot help.
_REFUSED_FOR_GOOD = (400, 413, 422)

Json = Dict[str, Any]


class AgentError(Exception):
    """Something that the operator can put right."""


class Ran(NamedTuple):
    """`error` is set where the program gave no complete answer."""

    status: int = -1
    output: str = ""
    error: str = ""
    timed_out: bool = False


class Handle(NamedTuple):
    device: str
    type: str


class Target(NamedTuple):
    """`mark` is its identity as sysfs has it, and `nodes` are its block devices."""

    paths: List[Handle]
    nodes: List[str]
    mark: str
    configured: bool = False


class Volume(NamedTuple):
    """A logical drive whose disks smartctl can reach with -d `route`, but does not scan for."""

    device: str
    route: str
    adapter: str


def read(*parts: str) -> str:
    try:
        with open(os.path.join(*parts), "rb") as file:
            return file.read(MAX_TOOL_BYTES).decode("utf-8", "replace").strip()
    except OSError:
        return ""


def entries(*parts: str) -> List[str]:
    try:
        return sorted(os.listdir(os.path.join(*parts)))
    except OSError:
        return []


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def address(path: Handle) -> str:
    """A device's name, with its number on the controller where many disks share one name."""
    member = re.search(r"(megaraid|cciss|aacraid|areca|3ware|hpt|sssraid),.*", path.type)
    return path.device + (" -d " + member.group() if member else "")


class Sysfs:
    """What the kernel already knows. No file read here sends a command to a disk."""

    def __init__(self, root: str) -> None:
        self.root = os.path.abspath(root)
        # proc, dev and run are its neighbours, on a host and in a container alike.
        self.top = os.path.dirname(self.root)
        self.block = os.path.join(self.root, "block")
        self.nvme = os.path.join(self.root, "class", "nvme")

    def device(self, name: str) -> str:
        if re.fullmatch(r"nvme\d+", name):
            return os.path.join(self.nvme, name)
        return os.path.join(self.block, name, "device")

    def is_usb(self, name: str) -> bool:
        return bool(re.search(r"/usb\d", os.path.realpath(self.device(name))))

    def serial(self, name: str) -> str:
        if name.startswith("nvme"):
            return read(self.device(name), "serial")
        # A USB bridge can give every bay its own identity.
        page = "" if self.is_usb(name) else read(self.device(name), "vpd_pg80")
        return re.sub(r"[^!-~]", "", page[4:])

    def mark(self, name: str) -> str:
        """The same for every path to one disk and different for any other, or else blank."""
        folder, serial = self.device(name), self.serial(name)
        if name.startswith("nvme"):
            return serial and " ".join([read(folder, "model"), serial, read(folder, "subsysnqn")])
        wwid = "" if self.is_usb(name) else " ".join(read(folder, "wwid").split())
        # SATA disks have been sold with one WWN between them.
        trusted = re.match(r"naa\.[56](?!0{6})", wwid) and read(folder, "vendor") != "ATA"
        return (wwid + " " + serial).strip() if wwid and (serial or trusted) else ""

    def type(self, name: str, scanned: str) -> str:
        """smartctl's -d. Left to guess it, smartctl may wake the disk."""
        if name.startswith("nvme"):
            return scanned or "nvme"
        vendor = read(self.device(name), "vendor")
        if scanned in ("", "scsi") and vendor == "ATA":
            return "sat"
        return scanned or ("scsi" if vendor and not self.is_usb(name) else "")

    def nameplate(self, path: Handle) -> Json:
        """What the kernel noted when it found the device, which outlasts the disk's death."""
        name = os.path.basename(path.device)
        folder = self.device(name)
        if name.startswith("sg"):
            folder = os.path.join(self.root, "class", "scsi_generic", name, "device")
        number = re.search(r"(?:/host|^/dev/bus/)(\d+)", path.device + os.path.realpath(folder))
        adapter = "host" + number.group(1) if number else ""
        driver = adapter and read(self.root, "class", "scsi_host", adapter, "proc_name")
        plate = {"adapter": adapter, "driver": driver}
        # A disk behind a controller is addressed through a device that is not itself.
        if address(path) == path.device:
            vendor, model = read(folder, "vendor"), read(folder, "model")
            plate.update(vendor=vendor, model=model, serial=self.serial(name))
        return {key: value[:120] for key, value in plate.items() if value}

    def disks(self) -> List[str]:
        names = [name for name in entries(self.block) if re.fullmatch(r"sd[a-z]+", name)]
        return names + [name for name in entries(self.nvme) if re.fullmatch(r"nvme\d+", name)]

    def is_empty_reader(self, name: str) -> bool:
        return read(self.block, name, "removable") == "1" and read(self.block, name, "size") == "0"

    def nodes(self, name: str) -> List[str]:
        if not re.fullmatch(r"nvme\d+", name):
            return [name]
        # A namespace is numbered after its subsystem, which need not match its controller.
        return [
            node
            for node in fnmatch.filter(entries(self.block), "nvme*")
            if os.path.basename(os.path.realpath(self.device(node))) == name
            or os.path.exists(os.path.join(self.device(node), name))
            or os.path.exists(os.path.join(self.nvme, name, node))
        ]

    def node_of(self, word: str) -> str:
        """The block device that a link under /dev points to."""
        for folder in _LINK_FOLDERS:
            link = self.top.rstrip("/") + folder + word
            if (folder + word).startswith("/dev/") and os.path.islink(link):
                return os.path.basename(os.path.realpath(link))
        return ""

    def blocks(self) -> Dict[str, Json]:
        blocks = {}
        for name in entries(self.block):
            if re.match(r"loop|ram|zram|sr|zd", name):
                continue
            folder = os.path.join(self.block, name)
            blocks[name] = self._block(folder, entries(folder, "slaves"), False)
            for part in entries(folder):
                if part.startswith(name):
                    blocks[part] = self._block(os.path.join(folder, part), [name], True)
        return blocks

    def topology(self) -> Json:
        mounted = self._mounted()
        uses = {"used": sorted(mounted), "used_as": mounted}
        bays = self._bays()
        places = {"bays": bays, "ports": [*self._sas_ports(bays), *self._pci_slots()]}
        blocks = self.blocks()
        bare = {node for node, block in blocks.items() if "written" in block}
        for node in bare & self._open_for_writing() if bare else ():
            blocks[node]["open"] = True
        return {"kind": "topology", "blocks": blocks, **places, **uses}

    def _block(self, folder: str, below: List[str], partition: bool) -> Json:
        udev = read(self.top, "run/udev/data", "b" + read(folder, "dev"))
        label = dict(re.findall(r"(?m)^E:ID_(FS_TYPE|FS_LABEL|FS_UUID|PART_ENTRY_TYPE)=(.*)", udev))
        block: Json = {
            "below": below,
            "partition": partition,
            "holders": entries(folder, "holders"),
            "dm_name": read(folder, "dm/name"),
            "dm_uuid": read(folder, "dm/uuid"),
            "content": label.get("FS_TYPE"),
            "label": label.get("FS_LABEL"),
            "uuid": label.get("FS_UUID"),
            "purpose": label.get("PART_ENTRY_TYPE"),
            "roles": {
                entry[4:]: read(folder, "md", entry, "slot")
                for entry in fnmatch.filter(entries(folder, "md"), "dev-*")
            },
        }
        block = {key: value for key, value in block.items() if value}
        part = partition or block.get("dm_uuid", "").startswith("part")
        if part and not (block.keys() & {"content", "holders"}):
            size, counts = read(folder, "size"), read(folder, "stat").split()
            if not size.isdigit() or int(size) >= _SMALLEST_RAW_SECTORS:
                block["written"] = int(counts[6]) * 512 if len(counts) > 6 else 0
        return block

    def _open_for_writing(self) -> Set[str]:
        """The devices that programs write to directly. A link's mode is that of its open file."""
        nodes = set()
        for process in filter(str.isdigit, entries(self.top, "proc")):
            folder = os.path.join(self.top, "proc", process, "fd")
            for number in entries(folder):
                with contextlib.suppress(OSError):
                    link = os.path.join(folder, number)
                    target = os.readlink(link)
                    if "/dev/" in target and os.lstat(link).st_mode & stat.S_IWUSR:
                        nodes.add(os.path.basename(target))
        return nodes

    def _bays(self) -> List[Json]:
        by_device = {os.path.realpath(self.device(name)): [name] for name in entries(self.block)}
        top = os.path.join(self.root, "class", "enclosure")
        bays = []
        for enclosure in entries(top):
            enclosure_id = read(top, enclosure, "id")
            for name in entries(top, enclosure):
                folder = os.path.join(top, enclosure, name)
                device = os.path.join(folder, "device")
                slot = read(folder, "slot")
                if not os.path.islink(folder) and (slot or os.path.exists(device)):
                    nodes = by_device.get(os.path.realpath(device)) or entries(device, "block")
                    bay = {"folder": enclosure, "name": name, "slot": slot, "nodes": nodes}
                    bays.append(dict(bay, enclosure=enclosure_id))
        return bays

    def _sas_ports(self, bays: List[Json]) -> Iterator[Json]:
        """What SAS adapters say of the disks in shelves that have no SES device."""
        known = {name for bay in bays for name in (bay["enclosure"], *bay["nodes"])}
        by_port: Dict[str, List[str]] = {}
        for name in fnmatch.filter(entries(self.block), "sd*"):
            port = re.search(r"/(end_device-\d+[:\d]+)/", os.path.realpath(self.device(name)))
            if port and name not in known:
                by_port.setdefault(port.group(1), []).append(name)
        for name, nodes in by_port.items():
            folder = os.path.join(self.root, "class", "sas_device", name)
            place = {key: read(folder, key + "_identifier") for key in ("enclosure", "bay")}
            if place["enclosure"] not in known:
                found = {"enclosure": place["enclosure"], "slot": place["bay"], "nodes": nodes}
                yield dict(found, source="adapter", adapter=name.partition(":")[0])

    def _pci_slots(self) -> Iterator[Json]:
        top = os.path.join(self.root, "bus", "pci", "slots")
        slots = entries(top)
        # The kernel adds "-1" to a number that the firmware has given twice.
        repeated = {slot.partition("-")[0] for slot in slots if "-" in slot}
        by_address = {read(top, slot, "address"): slot for slot in slots if slot not in repeated}
        by_slot: Dict[str, List[str]] = {}
        for name in fnmatch.filter(self.disks(), "nvme*"):
            card = read(self.nvme, name, "address").rpartition(".")[0]
            if card and card in by_address:
                by_slot.setdefault(by_address[card], []).extend(self.nodes(name))
        for slot, nodes in by_slot.items():
            led = os.path.exists(os.path.join(top, slot, "attention"))
            yield {"source": "pci", "slot": slot, "nodes": nodes, "led": led}

    def _mounted(self) -> Dict[str, str]:
        """The type of each mounted file system or swap by its device, in any mount namespace."""
        tables = "\n".join(read(self.top, "proc", name) for name in ("mounts", "1/mounts"))
        found = re.findall(r"(?m)^(/dev/\S+) \S+ (\S+)", tables)
        swaps = re.findall(r"(?m)^/dev/\S+", read(self.top, "proc/swaps"))
        found += [(word, "swap") for word in swaps]
        mounted = {self.node_of(word) or word: kind for word, kind in found}
        for pattern in ("ext4/*", "xfs/*", "f2fs/*", "btrfs/*/devices/*"):
            for path in glob.glob(os.path.join(glob.escape(self.root), "fs", pattern)):
                mounted[os.path.basename(path)] = pattern.partition("/")[0]
        return mounted

    def mount_point(self, nodes: List[str]) -> str:
        """Where the file system on these devices is first mounted, or else a blank."""
        for word, place in re.findall(r"(?m)^(/dev/\S+) (\S+)", read(self.top, "proc/mounts")):
            if (self.node_of(word) or os.path.basename(word)) in nodes:
                return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code.group(1), 8)), place)
        return ""

    def md_files(self) -> Dict[str, str]:
        """What /proc/mdstat leaves out, under keys such as md0/dev-sda1/state."""
        files = {}
        for pattern in ("sync_action", "dev-*/state", "dev-*/bad_blocks"):
            for path in glob.glob(os.path.join(glob.escape(self.block), "md*", "md", pattern)):
                files[os.path.relpath(path, self.block).replace("/md/", "/", 1)] = read(path)
        return files


class Runner:
    """The one place that starts programs. Each has a time limit and an output limit."""

    def __init__(self, state: str, timeout: float) -> None:
        self.state, self.timeout = state, timeout
        self.running: Set[int] = set()

    def file(self, key: str, suffix: str) -> str:
        return os.path.join(self.state, digest(key) + suffix)

    def run(self, key: str, command: Sequence[str], limit: int = MAX_TOOL_BYTES) -> Ran:
        """Never two at once for a key: the child inherits a lock, and holds it until it is gone."""
        path = self.file(key, ".lock")
        with open(path, "a") as lock:
            # Another poll may be at work here. Wait for as long as its probe is allowed to take.
            deadline = time.monotonic() + self.timeout
            while not _try_lock(lock.fileno()):
                if min(os.stat(path).st_mtime + self.timeout - time.time(), _left(deadline)) < 0:
                    return Ran(error="an earlier command is still hung", timed_out=True)
                time.sleep(0.05)
            os.utime(path)
            try:
                return self._run(command, lock.fileno(), limit)
            except OSError as error:
                return Ran(error=f"cannot run {command[0]}: {error.strerror}")

    def _run(self, command: Sequence[str], lock: int, limit: int) -> Ran:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=dict(os.environ, LC_ALL="C"),
            pass_fds=[lock],
            start_new_session=True,
        )
        assert child.stdout is not None
        self.running.add(child.pid)
        deadline = time.monotonic() + self.timeout
        output = b""
        try:
            while len(output) <= limit:
                if not select.select([child.stdout], [], [], max(0, _left(deadline)))[0]:
                    break
                chunk = os.read(child.stdout.fileno(), 1 << 16)
                if not chunk:
                    status = child.wait(max(0.1, _left(deadline)))
                    return Ran(status, output.decode("utf-8", "replace"))
                output += chunk
        except subprocess.TimeoutExpired:
            pass
        finally:
            child.stdout.close()
            if child.returncode is None:
                _kill(child.pid)
                # A process that waits on a dead disk cannot be killed, so it is left behind.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(1)
            self.running.discard(child.pid)
        if len(output) > limit:
            return Ran(error=f"printed more than the limit of {limit >> 20} MiB")
        return Ran(error=f"no answer in {self.timeout:g} s", timed_out=True)

    def abandon(self, *_: Any) -> None:
        """Nobody is listening any more."""
        for pid in list(self.running):
            _kill(pid)
        os._exit(1)


def _left(deadline: float) -> float:
    return deadline - time.monotonic()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _kill(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _json_of(result: Ran) -> Any:
    """The document that a program printed, among any warnings."""
    start = re.search(r"(?m)^[\[{]", result.output)
    if result.status or start is None:
        raise ValueError("no answer")
    return json.JSONDecoder().raw_decode(result.output, start.start())[0]


def parse_scan(output: str) -> List[Handle]:
    """The devices of a scan, in text or JSON, with those that could not be opened."""
    try:
        return [Handle(found["name"], found["type"]) for found in json.loads(output)["devices"]]
    except (ValueError, KeyError, TypeError):
        return [Handle(*found) for found in re.findall(r"(?m)^#? ?([^#\s].*?) -d (\S+) #", output)]


class OsdSeat(NamedTuple):
    """One device of one OSD. `disk` is a key of `OsdFinder.disks`, or blank if it is not found."""

    osd: int
    role: str
    disk: str


class OsdFinder:
    """Which of this host's disks each OSD uses. It runs no program."""

    def __init__(self, sysfs: Sysfs, host: str) -> None:
        self.sysfs, self.blocks = sysfs, sysfs.blocks()
        own = read(sysfs.top, "proc/sys/kernel/hostname") or socket.gethostname()
        self.hosts = {name.partition(".")[0] for name in (own, host) if name}
        self.disks: Dict[str, List[str]] = {}
        self.by_id = {}
        for node in (node for node, block in self.blocks.items() if not block.get("below")):
            serial = "_".join(sysfs.serial(node).split())
            self.disks.setdefault(serial or node, []).append(node)
            wwn = read(sysfs.device(node), "wwid").partition("naa.")[2]
            self.by_id.update({name: serial or node for name in (serial, wwn) if name})
        self.of_node = {node: disk for disk, nodes in self.disks.items() for node in nodes}
        self.signed = {
            node
            for node, block in self.blocks.items()
            if block.get("content") == "ceph_bluestore"
            or re.match(CEPH_SIGNS, block.get("dm_name") or block.get("purpose", ""))
        }

    def _with_id(self, device_id: str) -> str:
        """An id ends in the disk's serial, or for some SAS disks in its WWN."""
        parts = device_id.split("_")
        ends = ("_".join(parts[start:]) for start in range(len(parts)))
        return next((self.by_id[end] for end in ends if end in self.by_id), "")

    def _stack(self, node: str) -> Set[str]:
        below = self.blocks.get(node, {}).get("below", ())
        return {node}.union(*map(self._stack, below))

    def _under(self, node: str) -> Set[str]:
        return {self.of_node[lower] for lower in self._stack(node) if lower in self.of_node}

    def described(self, osd: Json, up: bool) -> Set[OsdSeat]:
        """From an OSD's metadata, whose device names are good only while it is running."""
        ids = dict(re.findall(r"([^,=]+)=([^,]*)", osd.get("device_ids", "")))
        here = osd.get("hostname", "").partition(".")[0] in self.hosts
        roles = [
            (role, name)
            for role, prefix in _CEPH_ROLES.items()
            for name in re.findall("[^,]+", osd.get(prefix + "_devices", ""))
            if osd.get("bluefs_dedicated_" + role[1:]) != "0"
        ]
        rest = set(re.findall("[^,]+", osd.get("devices", ""))) - {name for _, name in roles}
        seats = set()
        for role, name in roles + [("", name) for name in rest]:
            disk = self._with_id(ids.get(name, ""))
            if here and up:
                disk = disk or self.of_node.get(name, "")
                path = osd.get(_CEPH_ROLES[role] + "_partition_path", "")
                self.signed.add(self.sysfs.node_of(path) or os.path.basename(path))
            seats.add(OsdSeat(osd["id"], role, disk))
        return seats if here or any(seat.disk for seat in seats) else set()

    def listed(self, devices: List[Json], known: Set[OsdSeat]) -> Set[OsdSeat]:
        """What `ceph device ls` adds."""
        seats = {
            OsdSeat(int(daemon[4:]), "", self._with_id(device["devid"]))
            for device in devices
            for daemon in device["daemons"]
            if daemon.startswith("osd.")
        }
        pairs = {(seat.osd, seat.disk) for seat in known}
        return {seat for seat in seats if seat.disk and (seat.osd, seat.disk) not in pairs}

    def tagged(self, volumes: Dict[str, List[Json]], uuids: Dict[int, str]) -> Set[OsdSeat]:
        """From `ceph-volume lvm list`, which also shows other clusters and purged OSDs."""
        return {
            OsdSeat(int(number), role if role in _CEPH_ROLES else "", disk)
            for number, parts in volumes.items()
            for part in parts
            if part["tags"].get("ceph.osd_fsid") == uuids.get(int(number), "")
            for role in ["/" + part["type"]]
            for path in part.get("devices", [part["path"]])
            for disk in self._under(self.sysfs.node_of(path) or os.path.basename(path))
        }

    def place(self, seats: Set[OsdSeat]) -> Dict[str, Tuple[OsdSeat, str]]:
        """A name and a block device for each. A volume that is left over is nobody's."""
        free: Dict[str, List[str]] = {disk: [] for disk in self.disks}
        for node, block in sorted(self.blocks.items()):
            disks = self._under(node)
            if not block.get("holders") and self._stack(node) & self.signed and len(disks) == 1:
                free[disks.pop()].append(node)
        found = {(seat.osd, seat.role) for seat in seats if seat.disk}
        placed: Dict[str, Tuple[OsdSeat, str]] = {}
        for seat in sorted(seats):
            name = f"osd.{seat.osd}{seat.role}"
            if seat.disk:
                node = free[seat.disk].pop() if free[seat.disk] else self.disks[seat.disk][0]
                placed[name + ("/" + node) * (name in placed)] = seat, node
            elif (seat.osd, seat.role) not in found:
                placed[name] = seat, ""
        return placed


class Layers:
    """Asks each redundancy layer that the host has for its state."""

    def __init__(self, sysfs: Sysfs, runner: Runner, options: Json) -> None:
        self.sysfs, self.runner = sysfs, runner
        self.beside, self.host = os.path.dirname(options["smartctl"]), options["host"]

    def find(self, *names: str) -> str:
        """A program beside smartctl, or else on the path or where its maker puts it."""
        for folder in filter(None, [self.beside, *os.get_exec_path(), *_TOOL_FOLDERS]):
            for name in names:
                if shutil.which(name, path=folder):
                    return os.path.join(folder, name)
        return ""

    def _own_tool(self, name: str) -> str:
        """The tools installed here cannot speak for a sysfs that is only a copy."""
        tool = self.find(name)
        installed = re.match(r"(/usr(/local)?)?/s?bin/", os.path.realpath(tool))
        return "" if installed and not os.path.ismount(self.sysfs.root) else tool

    def _said(self, *command: str) -> str:
        """What a program printed, if it ran without a fault."""
        result = self.runner.run(command[0], command)
        return "" if result.status else result.output

    def read(self) -> Iterator[Json]:
        """The slowest first, so that as little as possible can change before the end."""
        controllers = (self._ssacli, self._arcconf, self._megaraid)
        for ask in (*controllers, self._ceph, self._btrfs, self._lvm, self._zfs, self._md):
            yield from ask()

    def _md(self) -> Iterator[Json]:
        mdstat = read(self.sysfs.top, "proc/mdstat")
        if mdstat or fnmatch.filter(entries(self.sysfs.block), "md*"):
            yield {"layer": "md", "outputs": [mdstat], "files": self.sysfs.md_files()}

    def _zfs(self) -> Iterator[Json]:
        zpool = self.find("zpool")
        modules = entries(self.sysfs.root, "module")
        # Where the module is not loaded, zpool would load it.
        if "zfs" in modules or (zpool and not modules):
            output = self._said(zpool or "zpool", "status", "-P")
            words = re.findall(r"(?m)^\s+(\S+)\s+[A-Z]{5,}", output)
            words += re.findall(r" was (/\S+)", output)
            links = {word: self.sysfs.node_of(word) for word in words}
            yield {"layer": "zfs", "outputs": [output], "links": links}

    def _lvm(self) -> Iterator[Json]:
        blocks = self.sysfs.blocks()
        volumes = [b for b in blocks.values() if b.get("dm_uuid", "").startswith("LVM-")]
        # Under any layer, a volume that is not active can share a disk with a member.
        wanted = any(
            "_rimage_" in block.get("dm_name", "") or block.get("content") in _MEMBER_LABELS
            for block in volumes
        )
        lvs, dmsetup = self._own_tool("lvs"), self._own_tool("dmsetup")
        if not (wanted and lvs and dmsetup):
            return
        # Left to itself, lvs would wake every disk to look for a label.
        nodes = {node for block in volumes for node in block.get("below", ())}
        nodes.update(n for n, block in blocks.items() if block.get("content") == "LVM2_member")
        accepted = "".join(f'"a|^/dev/{node}$|",' for node in sorted(nodes))
        listing = [lvs, "--readonly", "--all", "--segments", "--noheadings", "--nameprefixes"]
        listing += ["-o", "vg_name,lv_name,devices"]
        listed = self._said(*listing, "--config", f'devices{{filter=[{accepted}"r|.*|"]}}')
        status = "".join(
            self._said(dmsetup, "status", "--target", target) for target in ("raid", "integrity")
        )
        links = {word: self.sysfs.node_of(word) for word in re.findall(r"/dev/[^(,]+", listed)}
        yield {"layer": "lvm", "outputs": [status], "files": {"lvs": listed}, "links": links}

    def _btrfs(self) -> Iterator[Json]:
        top, tool = os.path.join(self.sysfs.root, "fs", "btrfs"), self._own_tool("btrfs")
        files, shown = {}, ""
        for uuid in entries(top):
            nodes = entries(top, uuid, "devices")
            if not nodes:
                continue
            sizes = glob.glob(os.path.join(glob.escape(top), uuid, "allocation/*/*/total_bytes"))
            profiles = {size.split("/")[-2] for size in sizes if read(size) != "0"}
            files[uuid + "/profiles"] = " ".join(sorted(profiles))
            seats = max(len(nodes), len(entries(top, uuid, "devinfo")))
            if seats == 1 and profiles and profiles <= {"single", "dup"}:
                continue
            if not tool:
                return
            mount = files[uuid + "/mount"] = self.sysfs.mount_point(nodes)
            shown = shown or self._said(tool, "filesystem", "show", "--mounted", "--raw")
            files[uuid + "/stats"] = self._said(tool, "device", "stats", mount)
            files[uuid + "/operation"] = read(top, uuid, "exclusive_operation")
            files[uuid + "/scrub"] = read(self.sysfs.top, "var/lib/btrfs/scrub.status." + uuid)
        if files:
            links = {word: self.sysfs.node_of(word) for word in re.findall(r"/dev/\S+", shown)}
            yield {"layer": "btrfs", "outputs": [shown], "files": files, "links": links}

    def _ceph(self) -> Iterator[Json]:
        tool = self._own_tool("ceph")
        if not tool:
            return
        finder = OsdFinder(self.sysfs, self.host)
        folders = glob.glob(os.path.join(glob.escape(self.sysfs.top), "var/lib/ceph/*/*[-.][0-9]*"))
        # A host that is only a client has no reason to ask, unless it was given a ceph of its own.
        if not (finder.signed or folders or os.path.dirname(tool) == self.beside):
            return
        options = ["--connect-timeout", "20"]
        if os.path.exists(os.path.join(self.sysfs.top, _CEPH_KEY)):
            options += ["--id", "healthcheck"]

        def ask(*words: str) -> Ran:
            command = [tool, *words, "--format", "json", *options]
            return self.runner.run(" ".join(command), command, MAX_CLUSTER_BYTES)

        dump = ask("osd", "dump")
        if dump.status and _CEPH_NOT_SET_UP.search(dump.output):
            return
        try:
            layer = self._cluster(finder, ask, _json_of(dump))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            layer = {"outputs": [""]}
        yield dict(layer, layer="ceph")

    def _cluster(self, finder: OsdFinder, ask: Callable[..., Ran], osd_map: Json) -> Json:
        dump = osd_map["osds"]
        osds = {osd["osd"]: {"up": osd["up"], "in": osd["in"]} for osd in dump}
        seats: Set[OsdSeat] = set()
        for osd in _json_of(ask("osd", "metadata")):
            own = finder.described(osd, osds.get(osd["id"], {}).get("up", False))
            if own and osd["id"] in osds:
                seats |= own
                kept = ("device_ids", "container_image", "pod_name")
                osds[osd["id"]].update({key: osd.get(key) for key in kept})
        seats |= finder.listed(_json_of(ask("device", "ls")), seats)
        tool = self._own_tool("ceph-volume")
        if tool and not (seats and all(seat.disk for seat in seats)):
            tags = self.runner.run(tool, [tool, "lvm", "list", "--format", "json"])
            if not tags.status:
                seats |= finder.tagged(_json_of(tags), {o["osd"]: o.get("uuid", "") for o in dump})
        placed = finder.place(seats)
        hung = threading.Event()

        def may_stop(numbers: Tuple[int, ...]) -> str:
            result = Ran() if hung.is_set() else ask("osd", "ok-to-stop", *map(str, numbers))
            if result.timed_out:
                hung.set()
            return f"{result.status} {result.output[:300]}"

        # All the OSDs that use a disk stop with it.
        together = {
            name: tuple(sorted({s.osd for s in seats if s.disk == seat.disk and node} | {seat.osd}))
            for name, (seat, node) in placed.items()
        }
        questions = sorted(set(together.values()))
        with ThreadPoolExecutor(_CEPH_QUESTIONS_AT_ONCE) as pool:
            answers = dict(zip(questions, pool.map(may_stop, questions)))
        files = {name: answers[numbers] for name, numbers in together.items()}
        profiles = osd_map.get("erasure_code_profiles", {})
        pools = [
            dict(profiles.get(pool.get("erasure_code_profile"), {}), size=pool["size"])
            for pool in osd_map.get("pools", ())
        ]
        files["pools"] = json.dumps(pools)
        status = _json_of(ask("status"))
        status = {key: status.get(key) for key in ("fsid", "pgmap", "mgrmap")}
        return {
            "outputs": [json.dumps(status)],
            "files": dict(files, osds=json.dumps(osds)),
            "links": {name: node for name, (_, node) in placed.items()},
        }

    def _ssacli(self) -> Iterator[Json]:
        tool = self.find("ssacli", "hpssacli", "hpacucli")
        if tool:
            result = self.runner.run(tool, [tool, "ctrl", "all", "show", "config", "detail"])
            # It may have listed only some of an array's drives before it failed.
            broke_off = result.status and " in Slot " in result.output
            yield {"layer": "ssacli", "outputs": ["" if broke_off else result.output], "tool": tool}

    def _arcconf(self) -> Iterator[Json]:
        tool = self.find("arcconf")

        def show(number: int) -> str:
            command = [tool, "getconfig", str(number), "AL"]
            # Some versions do not know the word that keeps them from writing a log.
            return self._said(*command, "nologs") or self.runner.run(tool, command).output

        if tool:
            first = show(1)
            found = re.search(r"(?i)Controllers found: (\d{1,3})", first)
            others = range(2, min(int(found.group(1)) if found else 0, MAX_CONTROLLERS) + 1)
            yield {"layer": "arcconf", "outputs": [first, *map(show, others)], "tool": tool}

    def _megaraid(self) -> Iterator[Json]:
        for layer in _MEGARAID_TOOLS:
            tool = self.find(layer + "64", layer)
            if tool:
                outputs = [self._show(tool, "/call")]
                # A drive that is in no enclosure is listed as " :3".
                for drives, pattern in (("/call/eall/sall", r'"\d+:\d+"'), ("/call/sall", '" ?:')):
                    if re.search(r'"EID:Slt"\s*:\s*' + pattern, outputs[0]):
                        outputs.append(self._show(tool, drives))
                files = self._virtual_drives(tool, layer) if '"DG/VD"' in outputs[0] else {}
                yield {"layer": layer, "outputs": outputs, "files": files, "tool": tool}

    def _virtual_drives(self, tool: str, layer: str) -> Dict[str, str]:
        """Version 2 tells of bad blocks with all else, and version 1 only when asked."""
        files = {}
        for topic in ["all"] if layer.endswith("2") else ["all", "bbmt"]:
            result = self.runner.run(tool, [tool, "/call/vall", "show", topic, "J", "nolog"])
            files["unanswered" if result.error else topic] = result.error or result.output
        return files

    def _show(self, tool: str, what: str) -> str:
        return self.runner.run(tool, [tool, what, "show", "all", "J", "nolog"]).output


class Agent:
    def __init__(self, options: Json, runner: Runner) -> None:
        self.options, self.runner = options, runner
        self.sysfs = Sysfs(options["sysfs"])
        self.layers = Layers(self.sysfs, runner, options)
        self.smartctl = self.layers.find(options["smartctl"]) or options["smartctl"]
        self.version = (7, 0)

    def capture(self, emit: Callable[[Json], None]) -> bool:
        """Emit every record, and say whether every disk could be looked for."""
        host = self.options["host"] or socket.gethostname()
        start = {"healthcheck_capture": FORMAT, "host": host, "array": self.options["array"]}
        emit(dict(start, at=int(time.time()), revision=REVISION))
        banner = self.runner.run("version", [self.smartctl, "--version"])
        if banner.error:
            emit({"kind": "end", "error": "smartctl: " + banner.error})
            return False
        version = re.search(r"smartctl (?:version |pre-)?(\d+)\.(\d+)", banner.output)
        if version:
            self.version = (int(version.group(1)), int(version.group(2)))
        scanned, error = self._scan()
        disks = self._disks(scanned)

        def probe(disk: Target) -> Optional[Volume]:
            record = self._probe(disk)
            emit(record)
            return self._volume(record)

        # This one places the disks of a reply that is cut off.
        emit(self.sysfs.topology())
        with ThreadPoolExecutor(self.options["parallel_disks"]) as pool:
            volumes = [found for found in pool.map(probe, disks) if found]
            # Any one of a controller's volumes leads to all of its disks.
            for volume in {volume.adapter: volume for volume in reversed(volumes)}.values():
                for record in self._behind(volume, pool):
                    emit(record)
        # One slow disk can take minutes, so all that says whether a pull is safe is read last.
        for layer in self.layers.read():
            emit(dict(layer, kind="raid"))
        topology = self.sysfs.topology()
        emit(dict(topology, changed=[n for d in disks if self._has_gone(d) for n in d.nodes]))
        emit({"kind": "end", "error": error})
        return not error

    def _scan(self) -> Tuple[List[Handle], str]:
        # --scan-open would wake sleeping disks. --scan opens none, but calls SATA disks SCSI.
        result = self.runner.run("scan", [self.smartctl, "--scan"])
        if result.status == 0:
            found = parse_scan(result.output)
            return [Handle(device, "" if kind == "scsi" else kind) for device, kind in found], ""
        return [], "smartctl --scan: " + (result.error or result.output.strip()[-200:] or "failed")

    def _has_gone(self, disk: Target) -> bool:
        """Whether its names now lead to another disk, or to none."""
        marks = {self.sysfs.mark(os.path.basename(path.device)) for path in disk.paths}
        return bool(disk.mark) and marks - {""} != {disk.mark}

    def _disks(self, scanned: List[Handle]) -> List[Target]:
        configured = [Handle(*entry.partition(" -d ")[::2]) for entry in self.options["devices"]]
        # The scan stops at 104 or 702 devices without saying so.
        listed = [Handle("/dev/" + name, "") for name in self.sysfs.disks()]
        found = {address(path): path for path in listed + configured + scanned}
        found.update((path.device, path) for path in configured if address(path) == path.device)
        disks: Dict[str, Target] = {}
        for where, path in found.items():
            if not self._wanted(path):
                continue
            name = os.path.basename(path.device)
            if where != path.device:
                disks[where] = Target([path], [], "", path in configured and path not in scanned)
            elif not self.sysfs.is_empty_reader(name):
                mark = self.sysfs.mark(name)
                disk = disks.setdefault(mark or where, Target([], [], mark))
                disk.paths.append(Handle(path.device, self.sysfs.type(name, path.type)))
                disk.nodes.extend(self.sysfs.nodes(name))
        return list(disks.values())

    def _volume(self, record: Json) -> Optional[Volume]:
        path, plate, said = (
            record["paths"][0],
            record.get("nameplate", {}),
            record.get("output", ""),
        )
        # A volume that hangs still has its name in sysfs.
        names = f"{said} vendor: {plate.get('vendor')} {plate.get('model')}"
        named = (route for route, name in _VOLUME_NAMES.items() if re.search(name, names))
        route = next(named, "")
        # An Adaptec volume can have any name, but only a disk says how it is attached.
        if "product" in said.lower() and not re.search(r"(?i)transport.protocol|\bS?ATA\b", said):
            route = _ROUTES.get(plate.get("driver", ""), route)
        configured = any(f"{route}," in entry for entry in self.options["devices"])
        if not route or configured or address(path) != path.device:
            return None
        return Volume(path.device, route, plate.get("adapter", ""))

    def _behind(self, volume: Volume, pool: ThreadPoolExecutor) -> Iterator[Json]:
        """Disks have numbers that no tool lists, so they are tried in turn."""
        prefix = volume.route + ","
        if volume.route == "aacraid":
            card = read(self.sysfs.root, "class", "scsi_host", volume.adapter, "unique_id")
            prefix += (card or "0") + ",0,"
        limit, step = _NUMBERS[volume.route]
        for start in range(0, limit, step):
            paths = [Handle(volume.device, prefix + str(n)) for n in range(start, start + step)]
            targets = [Target([path], [], "", True) for path in paths if self._wanted(path)]
            records = list(pool.map(self._probe, targets))
            heard = [n for n, record in enumerate(records) if _ANSWER.search(record["output"])]
            for number, record in enumerate(records):
                # Each controller has its own complaint about a number that is past its last disk.
                among = heard and number <= heard[-1] and not NOTHING_THERE.search(record["output"])
                if among or record["error"]:
                    yield record
            if not heard:
                return

    def _wanted(self, path: Handle) -> bool:
        return not any(fnmatch.fnmatch(address(path), word) for word in self.options["exclude"])

    def _probe(self, disk: Target) -> Json:
        if disk.mark and digest(disk.mark) in self.options["skip"]:
            return dict(disk._asdict(), kind="disk", skipped=True)
        key = disk.mark or address(disk.paths[0])
        counter = self.runner.file(key, ".skips")
        skips = len(read(counter))
        # A dead disk can look asleep for ever, and some SSDs always claim to be.
        wake = skips >= self.options["max_skips"]
        wake = wake or any(address(path) in self.options["wake"] for path in disk.paths)
        for path in disk.paths:
            result = self._smartctl(key, path, wake)
            asleep = bool(ASLEEP.search(result.output))
            answered = re.search(r'(?i)serial.number"?:', result.output)
            if asleep or (answered and not result.status & 2):
                break
        with contextlib.suppress(OSError):
            if asleep:
                with open(counter, "a") as file:
                    file.write("z")
            elif skips and answered:
                os.remove(counter)
        now = self.sysfs.mark(os.path.basename(path.device)) if disk.mark else ""
        if now and now != disk.mark:
            result = Ran(error="another disk took its name during the poll")
        paths = [path] + [other for other in disk.paths if other != path]
        record = dict(result._asdict(), kind="disk", **disk._replace(paths=paths)._asdict())
        if answered and result.status & 2 and not (asleep or result.error):
            record["not_ready"] = self._why_not_ready(key, path)
        return dict(record, nameplate=self.sysfs.nameplate(path) if now == disk.mark else {})

    def _why_not_ready(self, key: str, path: Handle) -> List[str]:
        """Only smartctl's trace has the sense code that tells a stopped disk from a dead one."""
        command = [self.smartctl, "-r", "scsiioctl", "-d", path.type or "auto", "-i", path.device]
        codes = _NOT_READY.findall(self.runner.run(key, command, MAX_REPORT_BYTES).output)
        return list(codes[-1]) if codes else []

    def _smartctl(self, key: str, path: Handle, wake: bool) -> Ran:
        words = ["-d", path.type] if path.type else []
        nvme = path.type.startswith(("nvme", "snt"))
        if not wake and not nvme:
            words += ["-n", "standby,3" if self.version >= (6, 6) else "standby"]
        words += ["-i", "-H", "-A", "-l", "error", "-l", "selftest"]
        if not nvme and not path.type.startswith(("sat", "ata", "usb")):
            words += ["-l", "ssd"] + ["-l", "background"] * (self.version < (7, 2))
        # smartctl ignores this for a SAS disk. Some USB bridges hang on the command that it needs.
        usb = path.type.startswith("usb") or self.sysfs.is_usb(os.path.basename(path.device))
        if not (nvme or usb or path.type == "scsi") and self.version >= (6, 0):
            words += ["-l", "devstat"]

        def run(*mode: str) -> Ran:
            command = [self.smartctl, *mode, *words, path.device]
            return self.runner.run(key, command, MAX_REPORT_BYTES)

        if self.version < (7, 0):
            return run()
        result = run("--json=co")
        # Up to 7.3, JSON mode aborts on a SAS disk that has pending defects.
        aborted = result.status < 0 or result.status == 1 or "Smartctl: Exception" in result.output
        return run() if aborted and not result.error else result


def state_folder(options: Json) -> str:
    """A private folder for locks, skip counts and the spool, which lasts from run to run."""
    folder: str = options["state"]
    if not folder:
        setup = json.dumps([options["smartctl"], options["sysfs"]]).encode()
        name = f"healthcheck-agent-{os.geteuid()}-{hashlib.sha256(setup).hexdigest()[:12]}"
        folder = os.path.join(tempfile.gettempdir(), name)
        if os.geteuid() == 0 and options["sysfs"] == "/sys" and os.access("/var/lib", os.W_OK):
            folder = "/var/lib/healthcheck-agent"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o022:
        raise AgentError(f"{folder} must be a folder that only this user can write to")
    return folder


def load_options(config: Optional[str], given: Optional[str]) -> Json:
    """Options given on the command line stand in for the file."""
    try:
        if given is None and (config or os.path.exists(CONFIG)):
            with open(config or CONFIG, encoding="utf-8") as file:
                given = file.read()
        options = dict(json.loads(given or "{}"))
    except (ValueError, TypeError) as error:
        raise AgentError(f"the options are not a JSON object: {error}") from error
    for name, value in options.items():
        if name not in DEFAULTS:
            raise AgentError(f"unknown option {name!r}")
        if not isinstance(value, type(DEFAULTS[name])):
            raise AgentError(f"option {name!r} must look like {json.dumps(DEFAULTS[name])}")
    return dict(DEFAULTS, **options)


def request() -> Json:
    """All that a caller can ask of an installed agent: which disks to wake, and which to skip."""
    with contextlib.suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
        if not os.isatty(0) and select.select([0], [], [], 1)[0]:
            asked = json.loads(os.read(0, 1 << 16).decode())
            return {name: [str(word) for word in asked.get(name, ())] for name in ("wake", "skip")}
    return {}


def line_of(record: Json) -> bytes:
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "replace") + b"\n"


def stream(agent: Agent) -> bool:
    """Print the capture. Blank lines tell the centre that a slow poll is still alive."""
    lock = threading.Lock()

    def write(data: bytes) -> None:
        with lock:
            try:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
            except OSError:
                agent.runner.abandon()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            write(b"\n")

    done = threading.Event()
    threading.Thread(target=beat).start()
    try:
        return agent.capture(lambda record: write(line_of(record)))
    finally:
        done.set()


def spool(agent: Agent) -> Tuple[List[str], bool]:
    """Add a capture to those that wait, drop the oldest past the limits, and list the rest."""
    folder = os.path.join(agent.runner.state, "spool")
    os.makedirs(folder, exist_ok=True)
    lines: List[bytes] = []
    complete = agent.capture(lambda record: lines.append(line_of(record)))
    draft = os.path.join(agent.runner.state, "draft")
    with open(draft, "wb") as file:
        file.write(gzip.compress(b"".join(lines)))
        file.flush()
        os.fsync(file.fileno())
    # Numbered, not dated: the clock may be wrong.
    number = max([int(name[:12]) for name in entries(folder) if name[:12].isdigit()] + [0]) + 1
    os.rename(draft, os.path.join(folder, f"{number:012d}.jsonl.gz"))
    files = [os.path.join(folder, name) for name in entries(folder)]
    while len(files) > SPOOL_CAPTURES or sum(map(os.path.getsize, files[:-1])) > SPOOL_BYTES:
        os.remove(files.pop(0))
    return files, complete


def push(agent: Agent, url: str, token_file: str, ca_file: Optional[str]) -> bool:
    """Send all that waits, oldest first. What the centre does not take waits for the next run."""
    import http.client
    import ssl
    import urllib.error
    import urllib.request

    if not re.match(r"https://|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/|$)", url):
        raise AgentError("--push needs an https:// address")
    token = read(token_file)
    if not re.fullmatch(r"[!-~]+", token):
        raise AgentError(f"{token_file} cannot be read, or does not hold one token")
    # No handler for redirects, which would carry the token elsewhere.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_file))
    )
    opener.add_handler(urllib.request.HTTPHandler())
    if url.startswith("https"):
        opener.add_handler(urllib.request.ProxyHandler())
    headers = {"Authorization": "Bearer " + token, "Content-Type": "application/gzip"}
    with open(os.path.join(agent.runner.state, "push.lock"), "a") as lock:
        if not _try_lock(lock.fileno()):
            raise AgentError("another push is still running")
        files, good = spool(agent)
        for sent, name in enumerate(files):
            with open(name, "rb") as file:
                target = url.rstrip("/") + "/api/v1/captures"
                request = urllib.request.Request(target, file.read(), headers)
            status, why = 0, ""
            try:
                with opener.open(request, timeout=120) as reply:
                    status, why = reply.status, f"HTTP {reply.status} "
                    why += repr(reply.read(300))
            except (OSError, http.client.HTTPException) as error:
                why += str(error)
            if status in _REFUSED_FOR_GOOD:
                print(f"healthcheck-agent: a capture was refused: {why}", file=sys.stderr)
                good = False
            elif not 200 <= status < 300:
                raise AgentError(f"{url}: {why}; {len(files) - sent} kept for the next run")
            os.remove(name)
    return good


def main() -> int:
    parser = argparse.ArgumentParser(prog="healthcheck-agent", description=__doc__)
    parser.add_argument("--config", metavar="FILE", help="options, instead of " + CONFIG)
    parser.add_argument("--options", metavar="JSON", help="options, instead of any file")
    parser.add_argument("--push", metavar="URL", help="send the capture to this centre")
    parser.add_argument("--token-file", metavar="FILE", default="/etc/healthcheck-agent.token")
    parser.add_argument("--ca-file", metavar="FILE", help="trust this authority, not the system's")
    arguments = parser.parse_args()
    try:
        options = load_options(arguments.config, arguments.options)
        if arguments.options is None and not arguments.push:
            options.update(request())
        runner = Runner(state_folder(options), options["disk_timeout"])
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, runner.abandon)
        agent = Agent(options, runner)
        if arguments.push:
            return int(not push(agent, arguments.push, arguments.token_file, arguments.ca_file))
        return int(not stream(agent))
    except (AgentError, OSError) as error:
        print(f"healthcheck-agent: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
