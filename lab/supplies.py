"""A drive of Debian and Python packages, which stands in for the guest's network."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Sequence
from pathlib import Path

from lab.cache import cached
from lab.checkouts import CHECKOUT
from lab.guide import Guide

# The guest is this machine's release of Debian, so it has the same system Python.
_GUEST_PYTHON = "/usr/bin/python3"
_CONSTRAINTS = CHECKOUT / "constraints.txt"
# Points apt and pip at the drive. The wheels bring their own bytecode.
MOUNT_SUPPLIES = """mount --mkdir -r /dev/vdb /srv/supplies
echo 'deb [trusted=yes] file:/srv/supplies/debs ./' >> /etc/apt/sources.list
cat > /etc/pip.conf <<END
[global]
no-index = true
find-links = /srv/supplies/wheels
compile = false
END"""


def debian_packages(guide: Guide) -> list[str]:
    """Whatever the guide installs with apt-get, and so nothing that it forgets."""
    commands = "".join(block.text for block in guide.blocks).replace("\\\n", " ")
    words = " ".join(re.findall(r"(?m)^apt-get install (.*)", commands)).split()
    return sorted({word for word in words if not word.startswith("-")})


def supplies_drive(guide: Guide) -> Path:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    wheels = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    debs = debian_packages(guide)

    def build(folder: Path) -> None:
        _fetch_debs(debs, folder / "tree/debs")
        _fetch_wheels(wheels, folder / "tree/wheels")
        _run(folder, "mke2fs", "-q", "-t", "ext4", "-d", "tree", "drive.img", "2G")
        shutil.rmtree(folder / "tree")

    return cached("supplies", repr((debs, wheels, _CONSTRAINTS.read_text())), build) / "drive.img"


def _run(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)


def _fetch_debs(names: Sequence[str], folder: Path) -> None:
    (folder / "partial").mkdir(parents=True)
    # With no record of what this machine has installed, apt fetches every dependency.
    settings = ("Dir::State::status=/dev/null", f"Dir::Cache::Archives={folder}")
    options = [f"-o{setting}" for setting in (*settings, "Debug::NoLocking=1")]
    _run(folder, "apt-get", "install", "-qqd", "--no-install-recommends", *options, *names)
    (folder / "Packages").write_bytes(
        subprocess.check_output(["dpkg-scanpackages", "."], cwd=folder)
    )


def _fetch_wheels(requirements: Sequence[str], folder: Path) -> None:
    folder.mkdir(parents=True)
    pip = (sys.executable, "-m", "pip", "--python", _GUEST_PYTHON)
    _run(folder, *pip, "download", "-q", "--only-binary=:all:", "-c", _CONSTRAINTS, *requirements)
    for wheel in list(folder.glob("*.whl")):
        _add_bytecode(wheel)


def _add_bytecode(wheel: Path) -> None:
    """Compiling and inflating are slow under emulation, so both are done here."""
    tree = wheel.with_suffix(".tree")
    with zipfile.ZipFile(wheel) as packed:
        packed.extractall(tree)
    # A hash still matches after pip has given the source a new date.
    compile_all = ("-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash", "-x/tests/")
    _run(tree, _GUEST_PYTHON, *compile_all, ".")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_STORED) as packed:
        for file in sorted(tree.rglob("*")):
            if file.is_file():
                packed.write(file, file.relative_to(tree))
    shutil.rmtree(tree)
