"""A small site: two stand-in hosts, a real mail server on loopback, and a clock that can be set."""

import json
import ssl
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.service.runner import run_due
from tests.collect.samples import ata, nvme
from tests.collect.sshd import free_port
from tests.collect.standin import Host, configure

PASSWORD = "a password for the tests"


class MailServer:
    def __init__(self, folder):
        self.port, self.received, self.refusals, self.controller = free_port(), [], {}, None
        self.signed_in = []
        authority = trustme.CA()
        self.ca_file = folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(self.context)

    def start(self, security="starttls"):
        options = {
            "starttls": {"tls_context": self.context, "require_starttls": True},
            "tls": {"ssl_context": self.context, "auth_require_tls": False},
            "none": {},
        }[security]
        self.controller = Controller(
            self, "127.0.0.1", self.port, authenticator=self.authenticate, **options
        )
        self.controller.start()

    def stop(self):
        if self.controller:
            self.controller.stop()
        self.controller = None

    def authenticate(self, server, session, envelope, mechanism, login):
        right = login.password == PASSWORD.encode()
        return AuthResult(success=right, handled=False, auth_data=login.login.decode())

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.signed_in.append(session.auth_data)
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.received += [(address, message) for address in envelope.rcpt_tos]
        return "250 OK"

    def to(self, name):
        return [message for address, message in self.received if address == f"{name}@example.org"]


class PolledSite:
    """In "tank", TANK-WORN must be replaced and is safe to pull. "vault" is healthy."""

    def __init__(self, home, folder, mail=None):
        self.path, self.mail = home.path, mail
        self.tank, self.vault = Host(folder / "tank"), Host(folder / "vault")
        self.tank.add("nvme0", nvme("TANK-WORN", used=100))
        for slot, name in enumerate(("sdb", "sdc", "sdd"), 2):
            self.tank.add(name, ata(f"TANK-{slot}"), slot=slot)
        self.tank.md("md0", "raid6", ["nvme0n1p1", "sdb1", "sdc1", "sdd1"])
        self.vault.add("sda", ata("VAULT-1"), slot=1)
        self.configure()

    @property
    def home(self):
        return Home(self.path)

    def configure(self, more="", through=(), **email):
        if self.mail:
            email = {
                "host": "127.0.0.1",
                "port": self.mail.port,
                "ca_file": str(self.mail.ca_file),
                "username": "robot",
                "sender": "Storage <storage@example.org>",
                "to": ["all@example.org"],
                "admins": ["admin@example.org"],
            } | email
        lines = "".join(f"{k} = {json.dumps(v)}\n" for k, v in email.items() if v is not None)
        arrays = (
            host.array(name, site=site) | dict(through)
            for host, name, site in ((self.tank, "tank", "north"), (self.vault, "vault", "south"))
        )
        configure(self.home, *arrays, more=f"[email]\n{lines}\n{more}")

    def tick(self, **options):
        """Run what is due in this process, where a test's clock holds."""
        done = run_due(self.home, execute=lambda home, job, key: job.work(home, key), **options)
        return {attempt.name: attempt.state for attempt in done}


@pytest.fixture
def mail(tmp_path, monkeypatch):
    monkeypatch.setenv("HEALTHCHECK_SMTP_PASSWORD", PASSWORD)
    server = MailServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def site(home, tmp_path, mail):
    return PolledSite(home, tmp_path, mail)


@pytest.fixture
def time_travel(monkeypatch):
    """Call it with a moment, or with seconds to go forward `by`."""

    def travel(moment=None, by=0):
        then = (clock.now() if moment is None else int(moment.timestamp())) + by
        monkeypatch.setattr(clock, "now", lambda: then)

    return travel


@pytest.fixture
def quick_pdf(monkeypatch):
    """Layout has tests of its own, and takes most of a report's time."""
    monkeypatch.setattr("healthcheck.report.files.to_pdf", lambda html: b"%PDF " + html.encode())


def text_of(message):
    """Every part, attachments included."""
    parts = (part.get_payload(decode=True) or b"" for part in message.walk())
    return message["Subject"] + b"".join(parts).decode(errors="replace")
