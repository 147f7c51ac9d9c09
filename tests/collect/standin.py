"""A simulated storage host in a folder: a stand-in smartctl, and sys, proc and dev beside it.

host = Host(tmp_path / "a")
host.add("sda", samples.sas("Z1"), slot=3)
configure(home, host.array("tank"))
"""

import json
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from string import ascii_lowercase

from collectors import agent

NOON = 1_700_049_600  # 2023-11-15 12:00 UTC
ENCLOSURE = "0x500304801f00003f"
CLUSTER = "4bfe8b72-5e69-4330-b6c0-4d914db8ab89"
# A shell script, because a thousand starts of Python would dwarf what is being tested.
_SMARTCTL = r"""#!/bin/sh
top=${0%/bin/smartctl}
echo "$*" >> "$top/calls"
form=txt member= standby= before=
for word; do
    case $word in
    --version) read -r version < "$top/version"; echo "smartctl $version 2023-08-01 r5530"; exit ;;
    --scan-open) exec cat "$top/scan" ;;
    --scan) exec sed 's/-d sat /-d scsi /' "$top/scan" ;;
    --json*) form=json ;;
    standby*) standby=yes ;;
    test) [ "$before" = -d ] && form=test ;;
    *,*) [ "$before" = -d ] && member=.${word#*,} ;;
    esac
    before=$word
done
disk=$top/disks/${word##*/}$member
say() {
    [ $form = json ] && echo "{\"smartctl\":{\"messages\":[{\"string\":\"$1\"}]}}" || echo "$1"
    exit "$2"
}
[ -e "$disk.txt" ] || say "Smartctl open device: $word failed: No such device" 2
read -r status mode < "$disk.how"
case $mode in
hangs) exec sleep 60 ;;
broken) say "Smartctl open device: $word failed: Input/output error" 2 ;;
asleep) [ -n "$standby" ] && say "Device is in STANDBY mode, exit(3)" 3 ;;
aborts) [ $form = json ] && { echo "Smartctl: Exception: std::logic_error"; exit 1; } ;;
endless) exec yes ;;
[0-9]*) sleep "$mode" ;;
meanwhile) (cd "$top" && sh meanwhile) ;;
esac
cat "$disk.$form"
exit "$status"
"""


def sd(number):
    """The kernel's name for its nth SCSI disk: sda, sdz, sdaa, ..."""
    head, last = divmod(number, 26)
    return (sd(head - 1) if head else "sd") + ascii_lowercase[last]


class Host:
    def __init__(self, root, version="7.4"):
        self.root = Path(root)
        self.sysfs = self.root / "sys"
        self.write("version", version + "\n")
        self.write("scan", "")
        self.write("calls", "")
        (self.sysfs / "block").mkdir(parents=True, exist_ok=True)
        # Keeps the agent from running a zpool that this machine may have.
        (self.sysfs / "module" / "sd_mod").mkdir(parents=True, exist_ok=True)
        self.smartctl = self.program("smartctl", _SMARTCTL)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def program(self, name, script):
        path = self.write(f"bin/{name}", script)
        path.chmod(0o755)
        return path

    def link(self, name, target):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(self.root / target)

    def answer(self, name, sample, mode=""):
        """What smartctl says of a device.

        A mode is hangs, broken, asleep, aborts, a delay, or meanwhile, which runs that script.
        """
        self.write(f"disks/{name}.json", sample.json)
        self.write(f"disks/{name}.txt", sample.text)
        self.write(f"disks/{name}.how", f"{sample.status} {mode}\n")

    def scan(self, device, kind):
        line = f"{device} -d {kind} # {device}, a device\n"
        if line not in (self.root / "scan").read_text():
            with (self.root / "scan").open("a") as scan:
                scan.write(line)

    def add(self, name, sample, mode="", *, scanned=True, sysfs=True, slot=None, **bay):
        """Attach a disk, or put another in its place."""
        self.answer(name, sample, mode)
        if scanned:
            self.scan(f"/dev/{name}", sample.type)
        if sysfs and name.startswith("nvme"):
            self.write(f"sys/class/nvme/{name}/serial", sample.serial)
            self.link(f"sys/block/{name}n1/device", f"sys/class/nvme/{name}")
        elif sysfs:
            self.write(f"sys/block/{name}/device/vendor", sample.vendor)
            self.write(f"sys/block/{name}/device/wwid", f"naa.{sample.wwn}")
            self.write(f"sys/block/{name}/device/vpd_pg80", f"\0\x01\0\x14{sample.serial}")
        if slot is not None:
            self.seat(name, slot, **bay)

    def seat(self, name, slot, enclosure=ENCLOSURE, through="0:0:9:0"):
        """Show a device in a bay. `through` is the SCSI address of the enclosure on that path."""
        folder = f"sys/class/enclosure/{through}"
        self.write(f"{folder}/id", enclosure)
        self.write(f"{folder}/Slot {slot:02}/slot", str(slot))
        self.link(f"{folder}/Slot {slot:02}/device", f"sys/block/{name}/device")

    def member(self, number, sample, mode=""):
        """A disk behind a MegaRAID controller."""
        self.answer(f"0.{number}", sample, mode)
        self.scan("/dev/bus/0", f"megaraid,{number}")

    def remove(self, name):
        shutil.rmtree(self.sysfs / "block" / name, ignore_errors=True)
        (self.root / "disks" / f"{name}.txt").unlink()
        lines = (self.root / "scan").read_text().splitlines(keepends=True)
        self.write("scan", "".join(line for line in lines if not line.startswith(f"/dev/{name} ")))

    def folder(self, node):
        blocks = self.sysfs / "block"
        disk = blocks / node.rstrip("0123456789").removesuffix("p" * node.startswith("nvme"))
        folder = blocks / node if (blocks / node).exists() or not disk.exists() else disk / node
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def stack(self, name, below, dm_name="", dm_uuid=""):
        """A device that is built on others, such as md0 or dm-3."""
        (self.sysfs / "block" / name / "slaves").mkdir(parents=True, exist_ok=True)
        for node in below:
            self.write(f"sys/block/{name}/slaves/{node}", "")
            self.write(self.folder(node) / "holders" / name, "")
        if dm_name:
            self.write(f"sys/block/{name}/dm/name", dm_name)
            self.write(f"sys/block/{name}/dm/uuid", dm_uuid)

    def label(self, node, content, label="", uuid="", purpose=""):
        """What udev has on record for a device."""
        number = f"8:{zlib.crc32(node.encode())}"
        self.write(self.folder(node) / "dev", number)
        facts = {"FS_TYPE": content, "FS_LABEL": label, "FS_UUID": uuid, "PART_ENTRY_TYPE": purpose}
        lines = [f"E:ID_{key}={value}\n" for key, value in facts.items() if value]
        self.write(f"run/udev/data/b{number}", "".join(lines))

    def adapter(self, name, number, driver):
        """Hang a device on a SCSI host."""
        folder = f"sys/devices/host{number}/{name}"
        self.write(f"sys/class/scsi_host/host{number}/proc_name", driver)
        (self.root / folder).parent.mkdir(parents=True, exist_ok=True)
        (self.sysfs / "block" / name / "device").rename(self.root / folder)
        self.link(f"sys/block/{name}/device", folder)

    def md(self, name, level, members, seats=None, notes=""):
        """The host's one md array. Members are like "sda1" or "sdb1(F)", in the order of roles."""
        nodes = [member.partition("(")[0] for member in members]
        self.stack(name, nodes)
        listed = []
        for role, (node, member) in enumerate(zip(nodes, members, strict=True)):
            flags = member.removeprefix(node)
            listed.append(f"{node}[{role}]{flags}")
            self.write(f"sys/block/{name}/md/dev-{node}/slot", "none" if flags else str(role))
        seats = seats or "".join("_" if "(F)" in m else "U" for m in members if "(S)" not in m)
        self.write(
            "proc/mdstat",
            f"Personalities : [{level}]\n{name} : active {level} {' '.join(listed)}\n"
            f"      1000 blocks super 1.2 {notes} [{len(seats)}/{seats.count('U')}] [{seats}]\n\n"
            "unused devices: <none>\n",
        )

    def zpool(self, status, exit_status=0):
        self.write("zpool-status", status)
        (self.sysfs / "module" / "zfs").mkdir(exist_ok=True)
        self.program("zpool", f"#!/bin/sh\ncat '{self.root}/zpool-status'\nexit {exit_status}\n")

    def tool(self, name, answers):
        """A program that prints the answer whose shell pattern its arguments match, and logs them.

        An answer is text, or text and an exit status.
        """
        script = f'#!/bin/sh\ncd \'{self.root}\'\necho {name} "$*" >> tool-calls\ncase "$*" in\n'
        for number, (pattern, answer) in enumerate(answers.items()):
            text, status = (answer, 0) if isinstance(answer, str) else answer
            self.write(f"answers/{name}.{number}", text)
            pattern = pattern.replace(" ", "\\ ")
            script += f"{pattern}) cat answers/{name}.{number}; exit {status} ;;\n"
        self.program(name, script + "esac\nexit 1\n")

    def lvm(self, level, members, health, work="8/8 idle", mismatches=(), inactive=()):
        """The mounted RAID volume vg/data. `inactive` are (volume, device) pairs beside it."""
        rows, parts = list(inactive), []
        for index, node in enumerate(members):
            self.label(node, "LVM2_member")
            for kind in ("rmeta", "rimage"):
                parts.append(f"dm-{len(parts) + 10}")
                self.stack(parts[-1], [node], f"vg-data_{kind}_{index}", "LVM-1")
                rows.append((f"[data_{kind}_{index}]", node))
        self.stack("dm-9", parts, "vg-data", "LVM-1")
        self.write("proc/mounts", "/dev/mapper/vg-data /srv xfs rw 0 0\n")
        row = "  LVM2_VG_NAME='vg' LVM2_LV_NAME='{}' LVM2_DEVICES='/dev/{}(0)'\n"
        self.tool("lvs", {"--readonly *": "".join(row.format(*pair) for pair in rows)})
        checked = (f"vg-data_rimage_{i}: 0 8 integrity {n} 8 8\n" for i, n in enumerate(mismatches))
        status = f"vg-data: 0 8 raid {level} {len(health)} {health} {work} 0 0 -\n"
        self.tool("dmsetup", {"status *raid": status, "status *integrity": "".join(checked)})

    def btrfs(self, profiles, members, errors=(), operation="none"):
        """The file system "pool". Members are like "sda" or "sdb MISSING"."""
        uuid = "e46a775e-1baa-456c-b9c0-4dbb7f88de18"
        top, stats = f"sys/fs/btrfs/{uuid}", ""
        shutil.rmtree(self.root / top, ignore_errors=True)
        shown = f"Label: 'pool'  uuid: {uuid}\n\tTotal devices {len(members)} FS bytes used 9\n"
        for number, member in enumerate(members, 1):
            node = member.split()[0]
            if (self.sysfs / "block" / node.rstrip("0123456789")).exists() or "dm" in node:
                self.label(node, "btrfs", "pool", uuid)
            self.write(f"{top}/devices/{node}", "")
            shown += f"\tdevid    {number} size 99 used 9 path /dev/{member}\n"
            stats += f"[/dev/{node}].write_io_errs    0\n"
            stats += f"[/dev/{node}].corruption_errs  {dict(errors).get(node, 0)}\n"
        for profile in profiles.split():
            self.write(f"{top}/allocation/data/{profile}/total_bytes", "8388608")
        self.write(f"{top}/exclusive_operation", operation)
        self.write("proc/mounts", f"/dev/{members[0]} /mnt/my\\040pool btrfs rw 0 0\n")
        self.tool("btrfs", {"filesystem show *": shown, "device stats /mnt/my pool": stats})

    def ceph(self, osds, down=(), out=(), states="active+clean", answers=(), pool=(), **metadata):
        """`osds` has each OSD's data disk and then its database's, as "sda=SERIAL sdc=SERIAL".

        The cluster lets any OSDs stop, but for the `answers`, such as {"0 1": 16}.
        """
        described = []
        for number, devices in osds.items():
            names = dict(device.split("=") for device in devices.split())
            osd = {"id": number, "hostname": "node", "devices": ",".join(names)}
            osd["device_ids"] = ",".join(f"{n}=ACME_MODEL_{s}" for n, s in names.items() if s)
            osd |= zip(("bluestore_bdev_devices", "bluefs_db_devices"), names, strict=False)
            described.append(osd | metadata)
        dump = [{"osd": n, "up": int(n not in down), "in": int(n not in out)} for n in range(9)]
        rows = [{"state_name": state, "count": 4} for state in states.split()]
        status = {"fsid": CLUSTER, "pgmap": {"pgs_by_state": rows, "num_pgs": 4 * len(rows)}}
        self.write("proc/sys/kernel/hostname", "node.example.org")
        replies = {
            "osd dump *": json.dumps(
                {
                    "osds": dump,
                    "pools": [{"size": 3, **dict(pool)}],
                    "erasure_code_profiles": {"4+1": {"k": "4", "m": "1"}},
                }
            ),
            "osd metadata *": json.dumps(described),
            "device ls *": "[]",
            "status *": "a warning\n" + json.dumps(status),
        }
        replies |= {f"osd ok-to-stop {ids} --*": ("", code) for ids, code in dict(answers).items()}
        self.tool("ceph", replies | {"osd ok-to-stop *": ""})

    def storcli(self, controllers, drives):
        self.write("controllers.json", json.dumps(controllers))
        self.write("drives.json", json.dumps(drives))
        script = f"#!/bin/sh\ncd '{self.root}'\n"
        script += '[ "$1" = /call ] && cat controllers.json || cat drives.json\n'
        self.program("storcli64", script)

    @property
    def calls(self):
        """The arguments of every smartctl run that named a device."""
        lines = (self.root / "calls").read_text().splitlines()
        return [line.split() for line in lines if "/dev/" in line]

    @property
    def options(self):
        return {
            "smartctl": str(self.smartctl),
            "sysfs": str(self.sysfs),
            "state": str(self.root / "state"),
        }

    def array(self, name, **settings):
        """An [[arrays]] entry that polls this host."""
        return {"name": name, "transport": "local", **self.options, **settings}


def capture(host, at, name="node1", **options):
    """The agent's real output, with the host's clock set to `at`."""
    options = json.dumps(host.options | {"host": name} | options)
    output = subprocess.check_output([sys.executable, "-S", agent.__file__, "--options", options])
    first, rest = output.split(b"\n", 1)
    return agent.line_of(json.loads(first) | {"at": at}) + rest


def configure(home, *arrays, more=""):
    """Write healthcheck.toml with these [[arrays]] entries."""
    tables = [
        "[[arrays]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in array.items())
        for array in arrays
    ]
    home.path.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text("\n".join([*tables, more]))
