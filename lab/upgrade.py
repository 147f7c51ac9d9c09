"""Puts the last release to use by its own guide, upgrades it by today's, and then goes back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lab.checkouts import RELEASE, Checkout
from lab.deployment import AGENT, CONFIGURE, HOST_KEYS, KEY, NGINX
from lab.errors import LabError
from lab.premises import HOME, Premises

# The headings of today's guide, and the one of the release's.
HEADINGS = UPGRADE, BACK = "Upgrade", "Going back"
_RELEASE_STEPS = "From nothing to the first emailed report"
# The release's guide uses these without saying how to install them.
_TAKEN_FOR_GRANTED = "apt-get update; apt-get install ansible-core nginx curl"
_COMMAND = f"sudo -u healthcheck /opt/healthcheck/bin/healthcheck --home {HOME}"
# Once the service lets this have its turn, a second report would already have been issued.
_FINISH_DUE_JOBS = f"""while true; do
    flock {HOME}/.jobs.lock true
    said=$(healthcheck jobs --run 2>&1) || {{ echo "$said"; exit 1; }}
    [[ $said = *'No job was started'* ]] || break
done"""
_REASON = "the-spare-is-on-order"


@dataclass(frozen=True, slots=True)
class Belongings:
    """What the team would miss. Reading it takes the user's password and the token."""

    serials: list[str]
    issued_weeks: list[tuple[str, str]]
    report_checksums: str
    has_deferral: bool


class Upgrade:
    def __init__(self, premises: Premises, release: Checkout, today: Checkout) -> None:
        self.premises, self.release, self.today = premises, release, today
        self.guide = today.guide()
        self.deferred, self.other = (premises.rig.bays.serials[bay] for bay in "ab")
        self.token = ""
        self.before: Belongings | None = None

    def steps(self) -> Iterator[str]:
        """Yields what each step has shown, and raises at the first that fails."""
        for step in (self.install, self.use, self.upgrade, self.update_agent, self.go_back):
            yield step()

    def install(self) -> str:
        """Where the release's guide gives a step only in words, today's has the commands."""
        premises = self.premises
        install, agent, settings, doctor, service = self.release.guide().under(_RELEASE_STEPS)
        _, inventory = self.guide.under(KEY)
        _, smtp_password = self.guide.under(CONFIGURE)
        [alias] = re.findall(r"(?m)^alias .*", install.text)
        same_shell = f"shopt -s expand_aliases\n{alias}"
        premises.check_out(self.release)
        premises.run(_TAKEN_FOR_GRANTED)
        premises.follow([install], same_shell)
        premises.compile_product()
        host_keys = self.guide.under(HOST_KEYS)
        rest = [inventory, agent, *host_keys, settings, smtp_password, doctor, service]
        premises.follow(rest, same_shell)
        return f"{RELEASE} was installed by its own guide"

    def use(self) -> str:
        premises = self.premises
        premises.expect_one_report("healthcheck")
        premises.follow(self.guide.under(NGINX))
        self.token = premises.run(f"{_COMMAND} token create script").strip()
        premises.run(f"{_COMMAND} record deferred {self.deferred} --reason {_REASON}")
        self.before = self._belongings()
        if not all((self.before.serials, self.before.issued_weeks, self.before.has_deferral)):
            raise LabError(f"the home is not in use: {self.before}")
        return f"{RELEASE} mailed a week, and has a user, a token and a deferral"

    def upgrade(self) -> str:
        self.premises.check_out(self.today)
        self._change_version(UPGRADE, to_release=False)
        return "the upgrade lost nothing, and the week was not mailed again"

    def update_agent(self) -> str:
        self._expect_safety("unchecked")
        self.premises.follow([*self.guide.under(AGENT), *self.guide.under(NGINX)])
        self._expect_safety("safe")
        return "check said `unchecked` with the old agent, and `safe` with the new one"

    def go_back(self) -> str:
        self.premises.check_out(self.release)
        self._change_version(BACK, to_release=True)
        self.premises.follow(self.guide.under(AGENT))
        self._expect_safety("safe")
        return f"going back to {RELEASE} lost nothing from before the upgrade"

    def _change_version(self, heading: str, to_release: bool) -> None:
        premises = self.premises
        premises.follow(self.guide.under(heading))
        premises.compile_product()
        version = premises.run("healthcheck --version").split()[-1]
        if (version == RELEASE) != to_release:
            raise LabError(f"version {version} is installed after {heading!r}")
        premises.wait_for_health()
        premises.run(_FINISH_DUE_JOBS)
        if (after := self._belongings()) != self.before:
            raise LabError(f"the home had\n{self.before}\nand now has\n{after}")
        premises.expect_one_report("healthcheck")

    def _belongings(self) -> Belongings:
        premises = self.premises
        disks = json.loads(premises.api("disks", self.token))["disks"]
        weeks = json.loads(premises.api("reports", self.token))["reports"]
        return Belongings(
            serials=sorted(disk["serial"] for disk in disks),
            issued_weeks=[(week["monday"], week["issued"]) for week in weeks],
            report_checksums=premises.run(f"sha256sum {HOME}/reports/*/report.pdf"),
            has_deferral=_REASON in premises.page(f"/disks/{self.deferred}"),
        )

    def _expect_safety(self, answer: str) -> None:
        said = self.premises.run(f"healthcheck check {self.other} 2>&1 || true")
        if not re.search(rf"(?m)^Safety:? +{answer}\b", said):
            raise LabError(f"`check` should have said `{answer}`:\n{said}")
