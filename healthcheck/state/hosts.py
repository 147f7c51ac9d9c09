"""Whether each host is answering, and what its last answer left unread."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from collectors.records import CLOSED_ARRAY
from healthcheck.clock import HOUR, stamp
from healthcheck.config.settings import Settings
from healthcheck.store import polls, retirements, stamps
from healthcheck.store.database import Store
from healthcheck.store.polls import PollRecord, Probe

# A host that delivers its own captures is late after twice its usual gap and an hour.
_SHORTEST_GAP, _ASSUMED_GAP = 3 * HOUR, 12 * HOUR
HostKey = tuple[str | None, str | None]


@dataclass(frozen=True, slots=True)
class Host:
    """`at`, `outcome` and `detail` are of the latest attempt. `at` is None if there was none.

    `complete_at` is its latest whole answer, and `late_at` is when the next will be overdue.
    `probes` are the devices that gave no reading, each with the time of its poll.
    """

    array: str
    name: str
    at: int | None
    outcome: str
    detail: str = ""
    complete_at: int | None = None
    late_at: int | None = None
    outdated: bool = False
    disks_read: int = 0
    probes: tuple[tuple[Probe, int], ...] = ()

    @property
    def answering(self) -> bool:
        return self.outcome == "ok"

    @property
    def title(self) -> str:
        if self.name == CLOSED_ARRAY:
            return f"{self.array}'s file"
        return self.name if self.name == self.array else f"{self.name} of {self.array}"

    @property
    def problem(self) -> str:
        return f"{self.outcome}: {self.detail}" if self.detail else self.outcome

    @property
    def why_unheard(self) -> str:
        return f"There is no complete, current answer from {self.title} ({self.problem})."


@dataclass(frozen=True, slots=True)
class Hosts:
    """Those that should be answering. The `former` were retired, or taken out of the settings."""

    serving: Mapping[HostKey, Host]
    former: frozenset[HostKey]


def read_hosts(store: Store, settings: Settings, moment: int, until: int) -> Hosts:
    records = polls.records(store, until)
    retired = retirements.latest(store, "host", until)
    newest = {r.attempt.array: r.attempt.at for r in sorted(records, key=lambda r: r.attempt.at)}
    serving: dict[HostKey, Host] = {}
    former: set[HostKey] = set()
    for record in records:
        array, name, at = record.attempt[:3]
        configured = settings.fleet.get(array)
        polled = configured is not None and configured.transport != "push"
        unlisted = configured and polled and name not in configured.hosts and at < newest[array]
        # A retired host that is still polled stays retired for as long as it does not answer.
        if unlisted or retired.get((array, name), -1) >= max(record.complete, default=0):
            former.add((array, name))
        else:
            serving[array, name] = _host(record, None if polled else settings, moment)
    if stamps.is_present(moment):
        for host in _never_polled(settings, records):
            serving[host.array, host.name] = host
    return Hosts(dict(sorted(serving.items())), frozenset(former))


def _host(record: PollRecord, delivers: Settings | None, moment: int) -> Host:
    attempt, complete = record.attempt, record.complete
    outcome, detail, late_at = attempt.outcome, attempt.detail, None
    if delivers and outcome == "ok":
        gap = max((later - earlier for later, earlier in pairwise(complete)), default=_ASSUMED_GAP)
        patience = min(2 * max(gap, _SHORTEST_GAP) + HOUR, delivers.plan.stale_hours * HOUR)
        late_at = attempt.at + patience
        if moment >= late_at:
            outcome, detail = "overdue", f"nothing has arrived since {stamp(attempt.at)}"
    return Host(
        *attempt[:3],
        outcome,
        detail,
        complete[0] if complete else None,
        late_at,
        bool(attempt.outdated),
        attempt.disks_read,
        record.probes,
    )


def _never_polled(settings: Settings, records: Sequence[PollRecord]) -> Iterator[Host]:
    """Hosts that were added to an array since it was last polled."""
    tried = {record.attempt[:2] for record in records}
    arrays = {array for array, _ in tried}
    for array in settings.fleet.values():
        if array.name in arrays and array.transport != "push":
            new = (name for name in array.hosts if (array.name, name) not in tried)
            yield from (Host(array.name, name, None, "not polled yet") for name in new)
