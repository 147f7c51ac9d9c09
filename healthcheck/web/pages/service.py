"""The views of the collection page, and the warnings about the service itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from healthcheck.clock import stamp
from healthcheck.config.settings import Settings
from healthcheck.report.contents import Report
from healthcheck.report.views.troubles import HostRow, host_row
from healthcheck.service.status import Status
from healthcheck.web.listing import Page
from healthcheck.web.pages.frame import Banner, Link, Pager, pager
from healthcheck.words import count, named_or_counted


@dataclass(frozen=True, slots=True)
class JobRow:
    """One of the scheduled jobs, with its last success and its latest result."""

    name: str
    state: str
    failing: bool
    succeeded: str
    result: str


@dataclass(frozen=True, slots=True)
class MessageRow:
    """One recipient's copy of a message. `detail` says why it was not taken."""

    state: str
    sent: bool
    recipient: str
    queued: str
    subject: str
    detail: str


@dataclass(frozen=True, slots=True)
class CollectionPage:
    """The state of the service: its jobs, the last week's messages, data gaps and hosts.

    `waiting` names the polled arrays with a host that is new, or that did not answer.
    """

    banners: tuple[Banner, ...]
    can_poll: bool
    next_poll: str | None
    waiting: tuple[str, ...]
    next_report: str
    jobs: tuple[JobRow, ...]
    has_mail_server: bool
    messages: tuple[MessageRow, ...]
    gaps: tuple[str, ...]
    hosts: tuple[HostRow, ...]
    pager: Pager | None


def service_banners(status: Status, stopped: str | None) -> Iterator[Banner]:
    if stopped:
        yield Banner("The schedule has stopped:", stopped)
    for job in status.jobs:
        if job.failing and job.last:
            yield Banner(f"The {job.name} job is failing.", job.last.detail[:300])
    if status.undelivered:
        to = f"to {count(len(status.unreached), 'recipient')}."
        yield Banner("Messages were not delivered", to, Link("See the outbox", "/collection#mail"))


def poll_banners(running: Sequence[str], trouble: str | None) -> Iterator[Banner]:
    if running:
        which = named_or_counted(running, "array")
        yield Banner(f"Polling {which}.", "This page shows the result when it comes.")
    elif trouble:
        yield Banner("The last poll on request failed:", trouble[:300])


def polled_arrays(settings: Settings) -> list[str]:
    return [name for name, array in settings.fleet.items() if array.transport != "push"]


def collection_page(
    report: Report, banners: Iterable[Banner], status: Status, hosts: Page, *, scheduled: bool
) -> CollectionPage:
    undelivered, fleet = set(status.undelivered), report.plan.fleet
    polled = polled_arrays(fleet.settings)
    tried = {host.array for host in fleet.hosts.serving.values()}
    failing = {host.array for host in fleet.hosts.serving.values() if not host.answering}
    return CollectionPage(
        banners=tuple(banners),
        can_poll=bool(polled),
        next_poll=stamp(status.next_poll) if scheduled and polled else None,
        waiting=tuple(name for name in polled if name in failing or name not in tried),
        next_report=stamp(status.next_report),
        jobs=tuple(
            JobRow(
                job.name,
                job.state,
                job.failing,
                stamp(job.succeeded_at) if job.succeeded_at else "",
                job.last.detail if job.last else "",
            )
            for job in status.jobs
        ),
        has_mail_server=bool(report.plan.settings.email.host),
        messages=tuple(
            MessageRow(
                m.state, m.state == "sent", m.recipient, stamp(m.queued_at), m.subject, m.detail
            )
            for m in sorted(status.messages, key=lambda copy: copy not in undelivered)
        ),
        gaps=report.gaps,
        hosts=tuple(map(host_row, hosts.rows)),
        pager=pager(hosts),
    )
