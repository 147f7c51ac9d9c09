"""The report as mail and as a summary in chat: the whole, or a team's own part."""

from collections.abc import Mapping, Sequence

from collectors.errors import HealthcheckError
from healthcheck.config.channels import ChatSettings
from healthcheck.config.mail import TeamSettings
from healthcheck.notify.alerts import to_admins
from healthcheck.notify.compose import compose
from healthcheck.notify.posts import weekly_post
from healthcheck.report.build import build_report
from healthcheck.report.contents import Report, Scope
from healthcheck.report.files import render_files
from healthcheck.report.situation import Situation
from healthcheck.report.views.weekly import report_view
from healthcheck.store.database import Store
from healthcheck.store.outbox import Letter
from healthcheck.templating.engine import OnFault

_ATTACHED = ("report.pdf", "actions.csv")


def team_arrays(report: Situation, team: TeamSettings | ChatSettings) -> tuple[str, ...]:
    """The report's arrays that the team may hear about."""
    arrays = report.coverage.arrays
    return tuple(a.name for a in arrays if a.name in team.arrays or a.site in team.sites)


def report_letters(
    store: Store, report: Report, files: Mapping[str, bytes], key: str, week: str | None = None
) -> tuple[list[Letter], list[str]]:
    """The letters, and what went amiss. `week` is the Monday of an issued report."""
    settings = report.plan.settings
    letters: list[Letter] = []
    problems: list[str] = []
    note = problems.append

    def part_for(scope: Scope, who: str, where: str) -> Report | None:
        try:
            return build_report(store, report.plan, scope)
        except HealthcheckError as error:
            # One team's misspelt site must not cost everyone their report.
            note(problem := f"{who} got no report: {where}: {error}")
            letters.extend(to_admins(settings, f"{key}:{where}", "a team got no report", problem))
            return None

    if settings.email.to:
        letters.append(_letter(report, files, key, settings.email.to, week, note))
    for number, team in enumerate(settings.email.teams):
        scope = Scope(team_arrays(report, team)) if report.scope else Scope(team.arrays, team.sites)
        if scope and (part := part_for(scope, ", ".join(team.to), f"email.teams[{number}]")):
            own = render_files(part, note)
            letters.append(_letter(part, own, f"{key}:{number}", team.to, week, note))
    for number, (name, channel) in enumerate(settings.chats.items()):
        if week and channel.hears("weekly"):
            scope = Scope(channel.arrays, channel.sites)
            if part := part_for(scope, name, f"chat[{number}]") if scope else report:
                letters.append(weekly_post(part, week, key, name))
    return letters, list(dict.fromkeys(problems))


def _letter(
    report: Report,
    files: Mapping[str, bytes],
    key: str,
    to: Sequence[str],
    week: str | None,
    on_fault: OnFault,
) -> Letter:
    part = f" ({report.scope})" if report.scope else ""
    view = report_view(report)
    return compose(
        report.plan.settings,
        key,
        to,
        report.verdict.removesuffix(".") + part,
        template="report",
        context={"report": view, "week": week},
        simulated=report.simulated,
        attachments={name: files[name] for name in _ATTACHED},
        pictures={f"pulse-{n}@healthcheck": panel.chart for n, panel in enumerate(view.pulse)},
        on_fault=on_fault,
    )
