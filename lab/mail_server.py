"""Runs in the guest as the site's SMTP server, and files each message in a Maildir.

Arguments: the Maildir, a file with the TLS key and certificate, and the one password it accepts.
"""

import signal
import ssl
import sys
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox


def main(maildir: str, identity: str, password: str) -> None:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(identity)
    Controller(
        Mailbox(Path(maildir)),
        hostname="127.0.0.1",
        port=587,
        ready_timeout=120,
        tls_context=tls,
        require_starttls=True,
        auth_required=True,
        auth_callback=lambda mechanism, user, given: given == password.encode(),
    ).start()
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
