"""A guest with what the deployment guide says that its reader has, and nothing of ours installed.

The one machine is the centre, the storage host ams-01 and the mail server.
"""

import email
import email.policy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from lab.bays import Bays, find_ports
from lab.checkouts import Checkout
from lab.errors import LabError
from lab.guest import Guest, boot
from lab.guide import FILLED_IN, GuideBlock
from lab.layouts import MD_AND_ZFS
from lab.rig import Rig, build_rig
from lab.supplies import MOUNT_SUPPLIES

HOME = "/var/lib/healthcheck"
CONFIGURATION = f"{HOME}/healthcheck.toml"
_DASHBOARD = f"https://{FILLED_IN['DASHBOARD']}"
_SMTP_HOST = "smtp.example.org"
_PASSWORD = "a-password-for-the-lab"
_FOLDER = "/root/storage-healthcheck"
_MAILDIR = "/var/mail/lab"
# Where the guide tells its reader to save a block that is not commands.
_SAVED_AS = {"toml": CONFIGURATION, "ini": FILLED_IN["HOSTS"]}
_SLOW_SECONDS = 1800
_NAMES_AND_SSH = f"""echo 127.0.0.1 ams-01 {_SMTP_HOST} {FILLED_IN["DASHBOARD"]} >> /etc/hosts
ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
cat ~/.ssh/id_ed25519.pub >> ~/.ssh/authorized_keys
echo ams-01 $(ssh-keygen -yf /etc/ssh/ssh_host_ed25519_key) > ~/.ssh/known_hosts"""
# apt has nobody to ask, and Ansible's usual 10 seconds are too few under emulation.
_UNATTENDED = r"""echo 'APT::Get::Assume-Yes "true";' > /etc/apt/apt.conf.d/lab
mkdir /etc/ansible
printf '[defaults]\ntimeout = 120\npipelining = true\n' > /etc/ansible/ansible.cfg"""


@dataclass(frozen=True, slots=True)
class Premises:
    """`rig` is ams-01's disks: two, which md and ZFS both mirror."""

    guest: Guest
    rig: Rig

    def run(self, script: str, stdin: bytes = b"") -> str:
        """Run as root in the checkout. Each call is a new shell, as after a night's sleep."""
        try:
            return self.guest.run(
                f"set -o pipefail\nexport LANG=C.UTF-8\ncd {_FOLDER}\n{script}",
                stdin,
                _SLOW_SECONDS,
            )
        except LabError as error:
            journal = self.guest.run("journalctl -n 60 --no-pager")
            raise LabError(f"{error}\n{journal}") from None

    def follow(self, blocks: Iterable[GuideBlock], first: str = "") -> None:
        """Run or save each block, and type the password if asked. `first` begins each shell."""
        for block in blocks:
            if block.language == "sh":
                self.run(f"{first}\n{block.text}", f"{_PASSWORD}\n".encode())
            else:
                self.guest.write(_SAVED_AS[block.language], block.text.encode())

    def check_out(self, checkout: Checkout) -> None:
        """Change the version as git does, which leaves what pip has built in the folder."""
        self.guest.run(
            f"""mkdir -p {_FOLDER}; cd {_FOLDER}
find . -mindepth 1 -maxdepth 1 ! -name build ! -name '*.egg-info' -exec rm -r {{}} +
tar -x --touch --no-same-owner""",
            checkout.archive,
        )

    def compile_product(self) -> None:
        """pip is told not to compile, so each command would otherwise do it again."""
        packages = "/opt/healthcheck/lib/*/site-packages/{collectors,healthcheck}"
        self.run(f"python3 -m compileall -q {packages}")

    def mailed_reports(self) -> list[bytes]:
        """Every PDF that the mail server has taken."""
        reports = []
        for path in self.run(f"find {_MAILDIR}/new -type f").split():
            message = email.message_from_string(
                self.run(f"cat {path}"), policy=email.policy.default
            )
            files = (part.get_payload(decode=True) for part in message.walk())
            reports += [f for f in files if isinstance(f, bytes) and f.startswith(b"%PDF")]
        return reports

    def expect_one_report(self, unit: str) -> None:
        """Wait for the week's PDF for as long as the unit runs."""
        self.run(
            f"""until grep -rq application/pdf {_MAILDIR}/new; do
    systemctl -q is-active {unit}; sleep 5
done"""
        )
        if (count := len(self.mailed_reports())) != 1:
            raise LabError(f"{count} PDFs have been mailed for one week")

    def empty_mailbox(self) -> None:
        self.run(f"find {_MAILDIR}/new -type f -delete")

    def wait_for_health(self) -> None:
        self.run(f"curl -fsS --retry 120 --retry-delay 5 {_DASHBOARD}/healthz")

    def page(self, path: str) -> str:
        """Sign in as the guide's user, through nginx, and read a page."""
        return self.run(
            f"""cookies=$(mktemp)
browse() {{ curl -fsS -b $cookies -c $cookies -e {_DASHBOARD}/login "$@"; }}
csrf=$(browse {_DASHBOARD}/login | grep -oP 'name="csrf_token" value="\\K[^"]+')
browse -d csrf_token=$csrf -d name={FILLED_IN["NAME"]} -d password={_PASSWORD} {_DASHBOARD}/login
browse --retry 60 --retry-delay 5 {_DASHBOARD}{path}"""
        )

    def api(self, path: str, token: str) -> str:
        curl = f"curl -fsS --retry 60 --retry-delay 5 --oauth2-bearer {token}"
        return self.run(f"{curl} {_DASHBOARD}/api/v1/{path}")


@contextmanager
def new_premises(image: Path, supplies: Path) -> Iterator[Premises]:
    # NumPy needs more than QEMU's plain CPU.
    options = ["-cpu", "Nehalem", "-drive", f"file={supplies},format=raw,if=virtio,snapshot=on"]
    with boot(image, options) as guest:
        guest.run("\n".join((MOUNT_SUPPLIES, _NAMES_AND_SSH, _UNATTENDED)))
        _issue_certificates(guest)
        _start_mail_server(guest)
        yield Premises(guest, build_rig(MD_AND_ZFS, Bays(guest, find_ports(guest)), "premises"))


def _issue_certificates(guest: Guest) -> None:
    """Debian trusts the authority once the guide has had ca-certificates installed."""
    authority = trustme.CA()
    guest.write("/usr/local/share/ca-certificates/lab.crt", authority.cert_pem.bytes())
    dashboard = authority.issue_cert(FILLED_IN["DASHBOARD"])
    guest.write(FILLED_IN["TLS_CERTIFICATE"], dashboard.cert_chain_pems[0].bytes())
    guest.write(FILLED_IN["TLS_KEY"], dashboard.private_key_pem.bytes())
    smtp = authority.issue_cert(_SMTP_HOST)
    guest.write("/srv/smtp.pem", smtp.private_key_and_cert_chain_pem.bytes())


def _start_mail_server(guest: Guest) -> None:
    guest.write("/srv/mail_server.py", Path(__file__).with_name("mail_server.py").read_bytes())
    guest.run(f"systemd-run python3 /srv/mail_server.py {_MAILDIR} /srv/smtp.pem {_PASSWORD}")
