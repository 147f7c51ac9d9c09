"""The guest: Debian in QEMU's software emulation, reached only through a port on loopback."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.errors import LabError
from tests.collect.sshd import free_port

DISKS = 24
DISK_BYTES = 160 << 20
MODEL = "LABDISK"
_PORTS_PER_CONTROLLER = 6
_BOOT_SECONDS = 900
_KERNEL_OPTIONS = (
    "root=/dev/vda rw console=ttyS0 quiet",
    # For speed. Code that stays at one address is translated only once.
    "mitigations=off audit=0 tsc=reliable norandmaps",
    # QEMU 7.2 can fail a queued write on a sound disk that smartctl is also reading.
    "libata.force=noncq",
)


@dataclass(frozen=True, slots=True)
class Guest:
    """`folder` holds the disks' files, the console's log and an ssh_config for the host `lab`."""

    folder: Path

    @property
    def ssh_config(self) -> Path:
        return self.folder / "ssh_config"

    def disk_file(self, serial: str) -> Path:
        return self.folder / f"{serial}.img"

    def run(self, script: str, stdin: bytes = b"", timeout: float = 600) -> str:
        """Run a shell script as root, stopping at its first error."""
        try:
            done = subprocess.run(
                ["ssh", "-F", self.ssh_config, "root@lab", f"set -e\n{script}"],
                input=stdin,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise LabError(f"the guest took over {timeout:g} s for:\n{script}") from None
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace")
            raise LabError(f"this failed in the guest:\n{script}\n{said}")
        return done.stdout.decode(errors="replace")

    def write(self, path: str, content: bytes) -> None:
        """A file that is already there keeps its owner and mode."""
        self.run(f"mkdir -p $(dirname {path}); cat > {path}", content)


def serials() -> list[str]:
    return [f"LAB{number:05}" for number in range(1, DISKS + 1)]


@contextmanager
def boot(image: Path, options: Sequence[str] = ()) -> Iterator[Guest]:
    """`options` are more for QEMU. Nothing that the guest writes reaches the image."""
    with TemporaryDirectory(prefix="lab-") as folder:
        guest = Guest(Path(folder))
        with subprocess.Popen(_prepare(guest, image, options), stdin=subprocess.DEVNULL) as qemu:
            try:
                _wait_for_ssh(guest, qemu)
                yield guest
            finally:
                qemu.terminate()


def _prepare(guest: Guest, image: Path, options: Sequence[str]) -> list[str]:
    """Write the guest's files, and return the command that starts it."""
    port = free_port()
    _write_ssh_config(guest, image, port)
    return [
        *("qemu-system-x86_64", "-accel", "tcg", "-M", "q35", "-m", "2G"),
        *("-nodefaults", "-display", "none", "-serial", f"file:{guest.folder}/console.log"),
        *("-kernel", f"{image}/vmlinuz", "-initrd", f"{image}/initrd.img"),
        *("-append", " ".join(_KERNEL_OPTIONS)),
        *("-drive", f"file={image}/root.img,format=raw,if=virtio,snapshot=on"),
        *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-10.0.2.15:22"),
        *("-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"),
        *options,
        *_sata_disks(guest),
    ]


def _sata_disks(guest: Guest) -> Iterator[str]:
    for number, serial in enumerate(serials()):
        controller, port = divmod(number, _PORTS_PER_CONTROLLER)
        if port == 0:
            yield from ("-device", f"ahci,id=ahci{controller}")
        with guest.disk_file(serial).open("wb") as file:
            file.truncate(DISK_BYTES)
        drive = f"file={guest.disk_file(serial)},format=raw,if=none,cache=unsafe,id={serial}"
        device = f"ide-hd,bus=ahci{controller}.{port},drive={serial},serial={serial},model={MODEL}"
        yield from ("-drive", drive, "-device", device)


def _write_ssh_config(guest: Guest, image: Path, port: int) -> None:
    known_hosts = guest.folder / "known_hosts"
    known_hosts.write_text(f"lab {(image / 'host.pub').read_text()}")
    guest.ssh_config.write_text(
        f"""Host lab
    HostName 127.0.0.1
    Port {port}
    HostKeyAlias lab
    UserKnownHostsFile "{known_hosts}"
    BatchMode yes
    IdentitiesOnly yes
    ControlMaster auto
    ControlPath "{guest.folder}/ssh-%r"
    ControlPersist yes
Match user root
    IdentityFile "{image}/root"
"""
    )


def _wait_for_ssh(guest: Guest, qemu: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + _BOOT_SECONDS
    while qemu.poll() is None and time.monotonic() < deadline:
        try:
            guest.run("udevadm settle", timeout=30)
            return
        except LabError:
            time.sleep(2)
    console = (guest.folder / "console.log").read_text(errors="replace")
    raise LabError(f"the guest did not boot:\n{console[-2000:]}")
