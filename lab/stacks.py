"""Storage stacks, as trees of parts. Each part gives the shell commands that work on it alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from lab.bays import Bays

_KEY = "--key-file /etc/hostname"


@dataclass(frozen=True)
class StackPart:
    """`make` leaves it open. `open` and `close` are for data that is kept out of use."""

    name: str
    below: tuple["StackPart", ...] = ()

    def walk(self) -> Iterator["StackPart"]:
        """This part and all beneath it, lowest first."""
        for part in self.below:
            yield from part.walk()
        yield self

    def bays(self) -> set[str]:
        return {part.bay for part in self.walk() if isinstance(part, Leaf)}

    def bays_beside(self, bay: str) -> set[str]:
        """Those that share a group with this bay."""
        return self.bays()

    def path(self, bays: Bays) -> str:
        raise NotImplementedError

    def paths_below(self, bays: Bays) -> str:
        return " ".join(part.path(bays) for part in self.below)

    def make(self, bays: Bays) -> str:
        return ""

    def open(self, bays: Bays) -> str:
        return ""

    def close(self) -> str:
        return ""


class Leaf(StackPart):
    """The disk in a bay, as "a", or one of its two partitions, as "a1"."""

    @property
    def bay(self) -> str:
        return self.name[0]

    @property
    def partition(self) -> str:
        return self.name[1:]

    def path(self, bays: Bays) -> str:
        return bays.path(self.bay) + (f"-part{self.partition}" if self.partition else "")


class Luks(StackPart):
    def path(self, bays: Bays) -> str:
        return f"/dev/mapper/{self.name}"

    def make(self, bays: Bays) -> str:
        # The usual key derivation and header would take minutes in an emulator.
        cheap = "--pbkdf pbkdf2 --pbkdf-force-iterations 1000 --luks2-keyslots-size 512k"
        command = f"cryptsetup luksFormat -q {cheap} {_KEY} {self.paths_below(bays)}"
        return f"{command}\n{self.open(bays)}"

    def open(self, bays: Bays) -> str:
        return f"cryptsetup open {_KEY} {self.paths_below(bays)} {self.name}"

    def close(self) -> str:
        return f"cryptsetup close {self.name}"


class Lvm(StackPart):
    """A volume group with one logical volume."""

    def path(self, bays: Bays) -> str:
        return f"/dev/{self.name}/data"

    def make(self, bays: Bays) -> str:
        return self._create(bays, "linear")

    def _create(self, bays: Bays, kind: str) -> str:
        return f"""vgcreate -q -s 1m {self.name} {self.paths_below(bays)}
lvcreate -q -y --type {kind} -L 6m -n data {self.name}"""

    def open(self, bays: Bays) -> str:
        return f"vgchange -q -ay {self.name}"

    def close(self) -> str:
        return f"vgchange -q -an {self.name}"


class FileSystem(StackPart):
    """The top of a stack, where the lab keeps its files."""

    def path(self, bays: Bays) -> str:
        return f"/mnt/{self.name}"

    def open(self, bays: Bays) -> str:
        return f"mount --mkdir -o noatime {self.below[0].path(bays)} {self.path(bays)}"

    def close(self) -> str:
        return f"umount /mnt/{self.name}"


class Ext4(FileSystem):
    def make(self, bays: Bays) -> str:
        return f"mkfs.ext4 -q -F -b 4096 {self.paths_below(bays)} 6m\n{self.open(bays)}"


@dataclass(frozen=True)
class Redundant(StackPart):
    """A layer whose members the lab can swap. The last `spares` of those below are spares.

    PAUSE and RESUME hold back and release every rebuild of the layer's kind, if it has them.
    """

    level: str = ""
    spares: int = 0
    PAUSE: ClassVar[str] = ""
    RESUME: ClassVar[str] = ""

    def forget(self, member: StackPart, bays: Bays) -> str:
        """Let go of a member whose disk was pulled."""
        return ""

    def rebuild(self, member: StackPart, old_path: str, bays: Bays) -> str:
        raise NotImplementedError

    def wait(self) -> str:
        """Return when the group is whole and idle."""
        raise NotImplementedError

    def scrub(self) -> str:
        raise NotImplementedError

    def copy_to_spare(self, member: StackPart, bays: Bays) -> str:
        raise NotImplementedError

    def wait_for_spare(self) -> str:
        """Return when the spare has taken a member's place, and holds all its data."""
        raise NotImplementedError


class Md(Redundant):
    PAUSE = "for md in /sys/block/md*/md; do echo 0 > $md/sync_max; done"
    RESUME = "for md in /sys/block/md*/md; do echo max > $md/sync_max; done"

    def path(self, bays: Bays) -> str:
        return f"/dev/{self.name}"

    def make(self, bays: Bays) -> str:
        options = f"--level {self.level} --raid-devices {len(self.below) - self.spares}"
        if self.spares:
            options += f" --spare-devices {self.spares}"
        if self.level != "raid1":
            options += " --chunk 64"
        command = f"mdadm -q --create {self.path(bays)} --run {options} {self.paths_below(bays)}"
        if self.level == "raid0":
            return command
        # Blank disks are already in step. The smallest stripe cache cannot answer for a lost disk.
        cache = f"/sys/block/{self.name}/md/stripe_cache_size"
        return f"{command} --size 10M --assume-clean\n[ ! -e {cache} ] || echo 17 > {cache}"

    def close(self) -> str:
        return f"mdadm -q --stop /dev/{self.name}"

    def forget(self, member: StackPart, bays: Bays) -> str:
        return f"mdadm -q {self.path(bays)} --fail detached --remove detached --remove failed"

    def rebuild(self, member: StackPart, old_path: str, bays: Bays) -> str:
        return f"mdadm -q {self.path(bays)} --add {member.path(bays)}"

    def wait(self) -> str:
        md = f"/sys/block/{self.name}/md"
        return f"until [ $(< {md}/degraded)$(< {md}/sync_action) = 0idle ]; do sleep 0.2; done"

    def scrub(self) -> str:
        return f"echo check > /sys/block/{self.name}/md/sync_action"

    def copy_to_spare(self, member: StackPart, bays: Bays) -> str:
        return f"mdadm -q {self.path(bays)} --replace {member.path(bays)}"

    def wait_for_spare(self) -> str:
        return f"until grep -q '(F)' /proc/mdstat; do sleep 0.2; done\n{self.wait()}"


@dataclass(frozen=True)
class Pool(Redundant, FileSystem):
    """A ZFS pool of equal vdevs. With no level, it is a stripe."""

    vdevs: int = 1
    PAUSE = "echo 1 > /sys/module/zfs/parameters/zfs_scan_suspend_progress"
    RESUME = "echo 0 > /sys/module/zfs/parameters/zfs_scan_suspend_progress"

    def make(self, bays: Bays) -> str:
        words = []
        for vdev in self._vdevs():
            words += [self.level, *(part.path(bays) for part in vdev)]
        words += [f"spare {part.path(bays)}" for part in self.below if self._is_spare(part)]
        # With no cache, every read goes to the disks.
        options = "-o cachefile=none -O primarycache=none -O compression=off -O atime=off"
        return _zpool(f"create -f {options} -m {self.path(bays)} {self.name} {' '.join(words)}")

    def open(self, bays: Bays) -> str:
        return f"zpool import -d /dev/disk/by-id {self.name}"

    def close(self) -> str:
        return f"zpool export {self.name}"

    def forget(self, member: StackPart, bays: Bays) -> str:
        verb = "remove" if self._is_spare(member) else "offline"
        return f"zpool {verb} {self.name} {member.path(bays)}"

    def rebuild(self, member: StackPart, old_path: str, bays: Bays) -> str:
        if self._is_spare(member):
            return _zpool(f"add -f {self.name} spare {member.path(bays)}")
        return _zpool(f"replace -f {self.name} {old_path} {member.path(bays)}")

    def wait(self) -> str:
        return f"""zpool wait -t resilver,replace,scrub {self.name}
while zpool status {self.name} | grep -qE 'INUSE|in progress'; do sleep 0.5; done"""

    def scrub(self) -> str:
        return f"zpool scrub {self.name}"

    def copy_to_spare(self, member: StackPart, bays: Bays) -> str:
        return f"zpool replace {self.name} {member.path(bays)} {self.below[-1].path(bays)}"

    def wait_for_spare(self) -> str:
        return f"""until zpool status {self.name} | grep -q resilvered; do sleep 0.5; done
zpool wait -t resilver {self.name}"""

    def bays_beside(self, bay: str) -> set[str]:
        spares = list(filter(self._is_spare, self.below))
        groups = ({b for part in (*vdev, *spares) for b in part.bays()} for vdev in self._vdevs())
        return set().union(*(group for group in groups if bay in group))

    def _vdevs(self) -> list[tuple[StackPart, ...]]:
        width = (len(self.below) - self.spares) // self.vdevs
        return [self.below[number * width :][:width] for number in range(self.vdevs)]

    def _is_spare(self, member: StackPart) -> bool:
        return self.below.index(member) >= len(self.below) - self.spares


def _zpool(arguments: str) -> str:
    """zpool partitions a whole disk, and udev then removes the partitions and adds them again.

    On a slow machine, zpool can look in between, and zed can take that for the disk's removal.
    """
    tries = " || ".join([f"{{ udevadm settle; zpool {arguments}; }}"] * 4)
    return f"systemctl stop zfs-zed\n{tries}\nudevadm settle\nsystemctl start zfs-zed"


class LvmRaid(Redundant, Lvm):
    def make(self, bays: Bays) -> str:
        return f"{self._create(bays, self.level)}\n{self.wait()}"

    def rebuild(self, member: StackPart, old_path: str, bays: Bays) -> str:
        return f"""vgextend -q {self.name} {member.path(bays)}
lvconvert -q -y --repair {self.name}/data {member.path(bays)}
vgreduce -q --removemissing {self.name}"""

    def wait(self) -> str:
        return (
            f"until dmsetup status {self.name}-data | grep -qE ' A+ .* idle '; do sleep 0.5; done"
        )


class Btrfs(Redundant, FileSystem):
    def make(self, bays: Bays) -> str:
        command = f"mkfs.btrfs -q -M -d {self.level} -m {self.level} {self.paths_below(bays)}"
        return f"{command}\n{self.open(bays)}"

    def rebuild(self, member: StackPart, old_path: str, bays: Bays) -> str:
        number = self.below.index(member) + 1
        return f"btrfs replace start -B -r {number} {member.path(bays)} {self.path(bays)}"

    def wait(self) -> str:
        return f"btrfs replace status /mnt/{self.name}"
