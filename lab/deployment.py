"""Follows docs/deployment.md from a new machine to an emailed report, and runs each unit."""

import json
import re
from collections.abc import Iterator

from lab.checkouts import Checkout
from lab.errors import LabError
from lab.premises import CONFIGURATION, HOME, Premises

# The guide's headings.
INSTALL = "1. Install"
KEY = "2. Make a key, and list the hosts"
AGENT = "3. Install the agent"
HOST_KEYS = "4. Trust the hosts' keys"
CONFIGURE = "5. Configure"
DOCTOR = "6. Check it all, and add a user"
SERVICE = "7. Start the service"
NGINX = "8. Serve the dashboard over TLS"
PUSH = "Hosts that push"
TIMER = "Without the dashboard"
HEADINGS = (INSTALL, KEY, AGENT, HOST_KEYS, CONFIGURE, DOCTOR, SERVICE, NGINX, PUSH, TIMER)


class Deployment:
    def __init__(self, premises: Premises, checkout: Checkout) -> None:
        self.premises, self.checkout, self.guide = premises, checkout, checkout.guide()

    def steps(self) -> Iterator[str]:
        """Yields what each step has shown, and raises at the first that fails."""
        for step in (self.install, self.prepare, self.serve, self.share, self.push, self.run_jobs):
            yield step()

    def install(self) -> str:
        self.premises.check_out(self.checkout)
        self._follow(INSTALL)
        self.premises.compile_product()
        return "apt-get and pip installed the centre"

    def prepare(self) -> str:
        self._follow(KEY, AGENT, HOST_KEYS, CONFIGURE, DOCTOR)
        return "Ansible installed the agent, and doctor passed"

    def serve(self) -> str:
        self._follow(SERVICE)
        self.premises.expect_one_report("healthcheck")
        self._follow(NGINX)
        if self.premises.rig.bays.serials["a"] not in self.premises.page("/disks"):
            raise LabError("the dashboard does not show the host's disks")
        return "healthcheck.service mailed the week's PDF, and its user signed in through nginx"

    def share(self) -> str:
        """A colleague may type the command with sudo or without, and must be named either way."""
        serial = self.premises.rig.bays.serials["b"]
        self.premises.run(
            f"""useradd ben
echo 'ben ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/ben
runuser -u ben -- healthcheck record deferred {serial} --reason without-sudo
runuser -u ben -- sudo healthcheck record deferred {serial} --reason with-sudo"""
        )
        history = self.premises.run(f"healthcheck disk {serial}")
        if re.findall(r"(\w+) +with(?:out)?-sudo", history) != ["ben", "ben"]:
            raise LabError(f"ben's entries name someone else:\n{history}")
        if strays := self.premises.run(f"find {HOME} ! -user healthcheck"):
            raise LabError(f"the service does not own these files:\n{strays}")
        return "entries name the colleague who made them, and the service owns all of its home"

    def push(self) -> str:
        premises, rig = self.premises, self.premises.rig
        entry, *commands = self.guide.under(PUSH)
        polled = premises.run(f"cat {CONFIGURATION}")
        pushed = re.sub(r"\[\[arrays]]\n(.+\n)*", entry.text, polled)
        premises.guest.write(CONFIGURATION, pushed.encode())
        # A new disk, so that only the push can have told the centre of it.
        rig.bays.pull("a")
        rig.replace("a")
        rig.finish_rebuilds()
        premises.follow(commands)
        premises.run(f"healthcheck check {rig.bays.serials['a']}")
        rig.bays.pull("a")
        if lost := rig.data_lost():
            raise LabError(f"data was lost with the disk that a push had cleared: {lost}")
        return "healthcheck-agent.service pushed a capture that cleared a member of md and ZFS"

    def run_jobs(self) -> str:
        self.premises.run(
            f"""systemctl disable --now healthcheck healthcheck-agent.timer
find {HOME} -mindepth 1 ! -path '*/.ssh*' ! -name healthcheck.toml -delete"""
        )
        self.premises.empty_mailbox()
        self._follow(CONFIGURE, TIMER)
        self.premises.expect_one_report("healthcheck-jobs")
        if not json.loads(self.premises.run("healthcheck disks --json")):
            raise LabError("healthcheck-jobs.service has read no disk")
        return "healthcheck-jobs.service polled and mailed the week's PDF from a new home"

    def _follow(self, *headings: str) -> None:
        for heading in headings:
            self.premises.follow(self.guide.under(heading))
