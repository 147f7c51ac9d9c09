"""The views of one swap, and of the swaps that are under way."""

from dataclasses import dataclass

from healthcheck.clock import stamp
from healthcheck.plan import swap_news
from healthcheck.plan.spares import to_bring
from healthcheck.report.verdict import Tone
from healthcheck.report.views.swaps import DiskLabel, PullAnswer, disk_label, pull_answer
from healthcheck.service.worksheet import Worksheet
from healthcheck.state.fleet import Fleet
from healthcheck.state.progress import Swap
from healthcheck.templating.engine import page_path

_REFUSALS: dict[str, tuple[Tone, str]] = {
    "wait": ("alert", "Do not pull it now."),
    "unchecked": ("stale", "It is not known to be safe to pull."),
}


@dataclass(frozen=True, slots=True)
class UnderWay:
    """A swap that someone has begun, and the `path` of its page.

    It is `bad` if it has stalled or the wrong disk was pulled.
    """

    disk: DiskLabel
    path: str
    stage: str
    bad: bool
    by: str
    since: str


@dataclass(frozen=True, slots=True)
class StepRow:
    """One step of a swap, with its shell commands. The step that pulls the disk is `vital`."""

    text: str
    commands: tuple[str, ...]
    vital: bool


@dataclass(frozen=True, slots=True)
class Button:
    """A form with one button, which posts to `target`. It shows `busy` while it waits."""

    text: str
    target: str
    busy: str


@dataclass(frozen=True, slots=True)
class SwapPage:
    """The progress of one disk's swap.

    `safety` is the answer to the visitor's own check, and `news` is what later polls have shown.
    `holder` says who began the swap. `main` is the button to press next, and `others` are the
    alternatives.
    """

    disk: DiskLabel
    tone: Tone
    headline: str
    safety: PullAnswer | None
    holder: str | None
    news: tuple[str, ...]
    bring: str | None
    steps: tuple[StepRow, ...]
    main: Button | None
    others: tuple[Button, ...]


def swap_path(disk_id: int) -> str:
    return page_path("swaps", str(disk_id))


def check_button(disk_id: int, text: str = "Check, and hold for a swap") -> Button:
    return Button(text, f"{swap_path(disk_id)}/check", "Polling its hosts…")


def under_way_row(swap: Swap, fleet: Fleet) -> UnderWay:
    return UnderWay(
        disk=disk_label(swap.disk, fleet.locate(swap.disk)),
        path=swap_path(swap.disk.last.id),
        stage=swap_news.headline(swap),
        bad=_is_bad(swap),
        by=swap.hold.actor,
        since=stamp(swap.hold.at),
    )


def under_way(fleet: Fleet, array: str | None = None) -> tuple[UnderWay, ...]:
    """Those in trouble first, then the newest."""
    swaps = (s for s in fleet.swaps.values() if s.under_way and array in (None, s.disk.array))
    ordered = sorted(swaps, key=lambda swap: (not _is_bad(swap), -swap.hold.at))
    return tuple(under_way_row(swap, fleet) for swap in ordered)


def swap_page(sheet: Worksheet, reader: str) -> SwapPage:
    swap, disk = sheet.swap, sheet.disk
    tone, headline = _verdict(sheet)
    main, *others = _buttons(sheet, reader)
    safety = sheet.safety or sheet.refusal
    return SwapPage(
        disk=disk_label(disk, sheet.location),
        tone=tone,
        headline=headline,
        safety=pull_answer(safety) if safety else None,
        holder=f"Begun by {swap.hold.actor} at {stamp(swap.hold.at)}." if swap else None,
        news=tuple(sheet.news) if not sheet.safety or sheet.polled_since else (),
        bring=to_bring(disk)
        if disk.in_service and not (swap and (swap.newcomer or swap.strays))
        else None,
        steps=tuple(StepRow(s.text, s.commands, s.kind == "pull") for s in sheet.steps),
        main=main,
        others=tuple(filter(None, others)),
    )


def _is_bad(swap: Swap) -> bool:
    return bool(swap.strays or swap.stalled)


def _verdict(sheet: Worksheet) -> tuple[Tone, str]:
    swap = sheet.swap
    if sheet.refusal:
        return _REFUSALS[sheet.refusal.answer]
    if sheet.safety:
        return "calm", "Safe to pull. Its groups are held for you."
    if swap is None:
        return "act", "No swap is under way." if sheet.disk.in_service else "It is out of service."
    tone: Tone = "calm" if swap.stage == "recovered" else "act"
    return "alert" if _is_bad(swap) or sheet.halted else tone, f"{sheet.headline}."


def _buttons(sheet: Worksheet, reader: str) -> list[Button | None]:
    swap, disk_id = sheet.swap, sheet.disk.last.id
    again = check_button(disk_id, "Check again")
    if swap is None:
        first = again if sheet.refusal else check_button(disk_id)
        return [first if sheet.disk.in_service else None]
    if not swap.under_way:
        return [None]
    path, own = swap_path(disk_id), swap.hold.actor == reader
    done = Button("Done" if sheet.steps else "Poll again", f"{path}/done", "Polling its hosts…")
    text = "Leave it in, and release the hold" if own else f"Release {swap.hold.actor}’s hold"
    release = Button(text, f"{path}/release", "Releasing…") if swap.held else None
    if swap.stage != "cleared":
        return [done, (release or again) if swap.stage == "set_aside" else None]
    return [done, again, release] if sheet.safety else [again, done, release]
