"""One layout, built in the guest and filled with files whose checksums are known."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import Random

from lab.bays import Bays
from lab.errors import LabError
from lab.layouts import DiskLayout
from lab.stacks import FileSystem, Pool, Redundant, StackPart

# Enough to reach every member of the widest layout.
_FIRST_BYTES = 2 << 20
_LATER_BYTES = 256 << 10
_READ_SECONDS = 180
# Whatever the last scenario left, in whatever state. Two rounds undo any order of stacking.
_TAKE_APART = """udevadm settle
zpool export -a
for place in $(findmnt -rno TARGET | grep ^/mnt/); do umount $place; done
for round in 1 2; do dmsetup remove_all; mdadm -q --stop --scan || true; done
! grep ^md /proc/mdstat"""


class Rig:
    def __init__(self, layout: DiskLayout, bays: Bays, random: Random) -> None:
        self.layout, self.bays, self.random = layout, bays, random
        self.files: dict[str, bytes] = {}
        self.groups = [part for part in layout.parts() if isinstance(part, Redundant)]

    def run(self, commands: Iterable[str]) -> str:
        script = "\n".join(filter(None, commands))
        return self.bays.guest.run(script) if script else ""

    def build(self) -> None:
        self.run([_TAKE_APART])
        self.bays.empty()
        for bay in self.layout.bays():
            self.bays.insert(bay, self.layout.is_partitioned(bay))
        self.run(part.make(self.bays) for part in self.layout.parts())
        for stack in (*self.layout.stacks, *self.layout.closed):
            self._write(stack, "first", _FIRST_BYTES)
        self.run([*_closing(self.layout.closed), "udevadm settle"])

    def write_more(self) -> None:
        for stack in self.layout.stacks:
            self._write(stack, "later", _LATER_BYTES)

    def data_lost(self) -> str:
        """Read every file from the disks. Returns what went wrong, or nothing."""
        closed = self.layout.closed
        script = [
            *(part.open(self.bays) for stack in closed for part in stack.walk()),
            "echo 3 > /proc/sys/vm/drop_caches",
            f"sha256sum {' '.join(self.files)}",
            *_closing(closed),
        ]
        try:
            said = self.bays.guest.run("\n".join(script), timeout=_READ_SECONDS)
        except LabError as error:
            return str(error).strip().splitlines()[-1]
        for name, content in self.files.items():
            if f"{hashlib.sha256(content).hexdigest()}  {name}" not in said:
                return f"{name} has changed"
        return ""

    def replace(self, bay: str) -> None:
        """Put a new disk where one was pulled, and start to rebuild onto it."""
        members = [
            (group, member)
            for group in self.groups
            for member in group.below
            if bay in member.bays()
        ]
        old_paths = [member.path(self.bays) for _, member in members]
        self.run(
            f"{group.forget(member, self.bays)}\n{member.close()}" for group, member in members
        )
        self.bays.insert(bay, self.layout.is_partitioned(bay))
        self.run(
            f"{member.make(self.bays)}\n{group.rebuild(member, old_path, self.bays)}"
            for (group, member), old_path in zip(members, old_paths, strict=True)
        )

    @contextmanager
    def rebuilds_paused(self) -> Iterator[None]:
        self.run(group.PAUSE for group in self.groups)
        try:
            yield
        finally:
            self.run(group.RESUME for group in self.groups)

    def finish_rebuilds(self) -> None:
        self.run([*(group.wait() for group in self.groups), "udevadm settle"])

    def _write(self, stack: StackPart, name: str, size: int) -> None:
        path = f"{stack.path(self.bays)}/{name}"
        self.files[path] = self.random.randbytes(size)
        flush = "zpool sync" if isinstance(stack, Pool) else f"sync -f {path}"
        self.bays.guest.run(f"cat > {path}; {flush}", self.files[path])


def build_rig(layout: DiskLayout, bays: Bays, seed: str) -> Rig:
    rig = Rig(layout, bays, Random(seed))
    rig.build()
    if trouble := rig.data_lost():
        raise LabError(f"{layout.name} cannot be read before any pull: {trouble}")
    return rig


def _closing(stacks: Iterable[FileSystem]) -> list[str]:
    return [part.close() for stack in stacks for part in reversed(list(stack.walk()))]
