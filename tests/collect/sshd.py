"""A real sshd on loopback, with keys and a configuration of its own.

Import the `sshd` fixture, and add `sshd.settings` to an [[arrays]] entry.
"""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


@dataclass(frozen=True)
class Server:
    folder: Path
    port: int

    @property
    def settings(self):
        return {
            "transport": "ssh",
            "hosts": ["127.0.0.1"],
            "port": self.port,
            "user": getpass.getuser(),
            "identity_file": str(self.folder / "user"),
            "known_hosts": str(self.folder / "known_hosts"),
            "ssh_config": str(self.folder / "ssh_config"),
            "python": sys.executable,
        }

    def restricted_key(self, name, command):
        """A key that can run this one command, whatever it asks for."""
        with (self.folder / "authorized_keys").open("a") as keys:
            keys.write(f'restrict,command="{command}" {new_key(self.folder / name)}')
        return str(self.folder / name)


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(folder):
    port = free_port()
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {new_key(folder / 'host')}")
    (folder / "authorized_keys").write_text(new_key(folder / "user"))
    # Every host name leads here, so a test can have many hosts and reach nothing else.
    (folder / "ssh_config").write_text(
        f"Host *\n HostName 127.0.0.1\n IdentityFile {folder}/user\n"
        f" UserKnownHostsFile {folder}/known_hosts\n GlobalKnownHostsFile /dev/null\n"
    )
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/authorized_keys\nStrictModes no\nUsePAM no\n"
        f"PasswordAuthentication no\nMaxStartups 100\nSetEnv HOME={folder}\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    log = folder / "log"
    log.touch()
    with subprocess.Popen([SSHD, "-D", "-f", folder / "sshd_config", "-E", log]) as daemon:
        try:
            while "listening" not in log.read_text():
                assert daemon.poll() is None, log.read_text()
                time.sleep(0.02)
            yield Server(folder, port)
        finally:
            daemon.terminate()


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    if SSHD is None:
        pytest.skip("sshd is not installed")
    with serve(tmp_path_factory.mktemp("sshd")) as server:
        yield server
