"""The guest's SATA disks, and the hands that insert, pull and damage them.

QEMU cannot plug a SATA disk into a running guest. So all are wired at boot, and the kernel is told
to detach each one until it is wanted.
"""

from dataclasses import dataclass, field

from lab.errors import LabError
from lab.guest import DISK_BYTES, MODEL, Guest

# Two partitions, each large enough for ZFS.
_PARTITIONS = r"label: gpt\n,78M\n,78M\n"
_LIST_PORTS = """for disk in /sys/block/sd*; do
    echo $(tail -c +5 $disk/device/vpd_pg80) $(readlink -f $disk | grep -o 'host[0-9]*')
done"""
_DETACH_ALL = """shopt -s nullglob
for disk in /sys/block/sd*; do echo 1 > $disk/device/delete; done
udevadm settle"""


def find_ports(guest: Guest) -> dict[str, str]:
    """The SCSI host of each serial. Ask while the disks are all attached, as they are at boot."""
    return dict(line.split() for line in guest.run(_LIST_PORTS).splitlines())


@dataclass(slots=True)
class Bays:
    """Which disk is in each bay. Bays are letters, and no disk is used twice."""

    guest: Guest
    ports: dict[str, str]
    serials: dict[str, str] = field(default_factory=dict)
    used: int = 0

    def path(self, bay: str) -> str:
        return f"/dev/disk/by-id/ata-{MODEL}_{self.serials[bay]}"

    def empty(self) -> None:
        self.guest.run(_DETACH_ALL)

    def insert(self, bay: str, partitioned: bool) -> None:
        """Put a new, blank disk in the bay."""
        if self.used == len(self.ports):
            raise LabError("the scenario needs more disks than the guest has")
        serial = self.serials[bay] = sorted(self.ports)[self.used]
        self.used += 1
        self._blank(serial)
        script = f"echo 0 0 0 > /sys/class/scsi_host/{self.ports[serial]}/scan\n"
        script += f"udevadm wait {self.path(bay)}\n"
        if partitioned:
            script += f"printf '{_PARTITIONS}' | sfdisk -q --lock {self.path(bay)}\n"
            script += f"udevadm wait --settle {self.path(bay)}-part2"
        self.guest.run(script)

    def pull(self, bay: str) -> None:
        """Detach the disk and destroy its contents, so that nothing can be read from it again."""
        self.guest.run(f"echo 1 > {self._device(bay)}/delete; udevadm settle")
        self._blank(self.serials[bay])

    def kill(self, bay: str) -> None:
        """The disk stays attached, and every command to it fails."""
        self.guest.run(f"echo offline > {self._device(bay)}/state")

    def corrupt(self, bay: str, content: bytes) -> int:
        """Overwrite this content on the disk behind the kernel's back. Returns where it was."""
        with self.guest.disk_file(self.serials[bay]).open("r+b") as file:
            offset = file.read().find(content)
            if offset < 0:
                raise LabError(f"the disk in bay {bay} does not hold the data to corrupt")
            file.seek(offset)
            file.write(bytes(len(content)))
        return offset

    def _device(self, bay: str) -> str:
        number = self.ports[self.serials[bay]].removeprefix("host")
        return f"/sys/class/scsi_device/{number}:0:0:0/device"

    def _blank(self, serial: str) -> None:
        with self.guest.disk_file(serial).open("wb") as file:
            file.truncate(DISK_BYTES)
