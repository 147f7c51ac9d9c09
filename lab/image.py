"""Builds the guest's root file system from this machine's apt sources."""

import os
import platform
import subprocess
import sys
from pathlib import Path

from lab.cache import cached
from lab.errors import LabError

CUSTOMIZE = Path(__file__).with_name("customize.sh")
PACKAGES = (
    "linux-image-amd64 systemd-sysv udev dbus iproute2 procps openssh-server python3 python3-apt",
    "vmtouch fdisk e2fsprogs mdadm lvm2 cryptsetup-bin btrfs-progs",
    "linux-headers-amd64 dpkg-dev zfs-dkms zfsutils-linux zfs-zed",
    # For the mail server that stands in for a site's own.
    "python3-aiosmtpd",
)
# An initial RAM disk with only what the root disk needs boots much faster.
SMALL_INITRD = (
    'mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"'
    ' && echo MODULES=list > "$1/etc/initramfs-tools/conf.d/lab"'
    ' && printf "%s\\n" virtio_pci virtio_blk ext4 > "$1/usr/share/initramfs-tools/modules.d/lab"'
)


def guest_image() -> Path:
    """A folder with root.img, vmlinuz, initrd.img and the SSH keys `host` and `root`."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    recipe = repr((release, PACKAGES, SMALL_INITRD, CUSTOMIZE.read_text()))
    return cached("guest", recipe, lambda folder: _build(folder, release))


def make_key(path: Path) -> None:
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)


def _debian_sources() -> list[str]:
    """This machine's own Debian sources, with `contrib`, which has OpenZFS."""
    listed = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Origin: Debian"],
        text=True,
    )
    if not listed.strip():
        raise LabError("apt lists no Debian source. The lab needs Debian, after `apt-get update`.")
    return [f"deb {source} main contrib" for source in dict.fromkeys(listed.splitlines())]


def _build(folder: Path, release: str) -> None:
    make_key(folder / "host")
    make_key(folder / "root")
    as_root = [] if os.geteuid() == 0 else ["sudo"]

    def run(*command: str) -> None:
        subprocess.run([*as_root, *command], cwd=folder, check=True, stdout=sys.stderr)

    dates = subprocess.check_output(
        ["apt-config", "dump", "Acquire::Check-Valid-Until", "Acquire::Check-Date"], text=True
    )
    try:
        run(
            "mmdebstrap",
            "--variant=minbase",
            "--architectures=amd64",
            f"--include={' '.join(PACKAGES)}",
            *(f"--aptopt={option}" for option in dates.splitlines()),
            f"--setup-hook={SMALL_INITRD}",
            f'--customize-hook={CUSTOMIZE} "$1" {folder}',
            release,
            "tree",
            *_debian_sources(),
        )
        run("mke2fs", "-q", "-t", "ext4", "-d", "tree", "root.img", "4G")
        run("cp", "tree/vmlinuz", "tree/initrd.img", ".")
        run("chown", str(os.getuid()), "root.img", "vmlinuz", "initrd.img")
    finally:
        run("rm", "-rf", "--one-file-system", "tree")
