"""A booted guest with the agent installed, on which scenarios run one after another."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from lab.agent import ARRAY_DEFAULTS, install_agent
from lab.bays import Bays, find_ports
from lab.centre import Centre
from lab.guest import Guest, boot
from lab.image import make_key
from lab.recording import Recording
from lab.rig import build_rig
from lab.scenarios import Scenario
from lab.trial import PullTrial, TrialOverError

# Otherwise dropping the caches makes the emulator translate every program again.
_KEEP_PROGRAMS_IN_MEMORY = """cd /usr
vmtouch -qdlw -m 8M bin sbin lib/udev lib/python3.* lib/x86_64-linux-gnu/lib*.so* &> /dev/null"""


@dataclass(frozen=True, slots=True)
class Testbed:
    """`key` is the centre's private SSH key."""

    guest: Guest
    ports: dict[str, str]
    key: Path

    def play(self, scenario: Scenario, seed: int) -> Recording:
        rig = build_rig(scenario.layout, Bays(self.guest, self.ports), f"{seed} {scenario.name}")
        centre = Centre(Path(tempfile.mkdtemp(prefix="home-", dir=self.guest.folder)))
        centre.configure(
            ssh_config=str(self.guest.ssh_config), identity_file=str(self.key), **ARRAY_DEFAULTS
        )
        trial = PullTrial(rig, centre, Recording(scenario.name, scenario.layout.name))
        rules = scenario.without.disabled() if scenario.without else nullcontext()
        with rules, suppress(TrialOverError):
            trial.poll("the layout is newly built")
            scenario.story(trial)
            trial.finish()
        return trial.recording


@contextmanager
def set_up(image: Path) -> Iterator[Testbed]:
    with boot(image) as guest:
        testbed = Testbed(guest, find_ports(guest), guest.folder / "centre")
        make_key(testbed.key)
        install_agent(guest, testbed.key.with_suffix(".pub"))
        guest.run(_KEEP_PROGRAMS_IN_MEMORY)
        yield testbed
