"""What a ticket's type, resolution and status say, taken together, became of its disk."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from collectors.cells import is_blank, keywords
from collectors.errors import InputError
from collectors.records import EntryKind

TicketStage = Literal["cancelled", "open", "done"]

_KINDS: dict[EntryKind, str] = {
    "failed": "failed|failure|fail|faulty|faulted|dead",
    "replaced": "replaced|replacement|replace|swapped|swap",
    "retired": "retired|decommissioned|removed",
    "deferred": "deferred|postponed",
}
# The earlier stage wins where cells disagree: "Closed" with "Duplicate" did nothing.
_STAGES: dict[TicketStage, str] = {
    "cancelled": "cancell?ed|rejected|declined|withdrawn|duplicate|invalid|void|abandoned|skipped"
    "|incomplete|obsolete|false (alarm|positive)|no (fault|trouble|problem) found"
    "|no action( needed| required)?|(won t|wont|will not) (do|fix)|(cannot|can t) reproduce"
    "|not (needed|required|reproducible)",
    "open": "(re ?)?open(ed)?|new|active|unresolved|to ?do|backlog|(work )?in progress|on hold"
    "|assigned|acknowledged|approved|requested|ordered|planned|scheduled|blocked"
    "|(pending|a?waiting)( .*)?",
    "done": "done|closed|resolved|solved|fixed|completed?|finished|successful|permanently",
}
_FAILURE = re.compile(rf"\b({_KINDS['failed']})\b")
_PREVENTIVE = "preventive|preventative|predictive|predicted|proactive"
_FILLER = "disks?|drives?|hdd|ssd|hard|hardware|storage|request|and|then|was"


@dataclass(frozen=True, slots=True)
class Outcome:
    """`happened` is what the ticket proves, and `unproven` what it only asked for or took back."""

    happened: tuple[EntryKind, ...]
    unproven: tuple[EntryKind, ...]
    stage: TicketStage


@dataclass(frozen=True, slots=True)
class _Phrase:
    """One cell. It is `understood` only if every word is: "not failed" is not guessed at."""

    text: str
    understood: bool
    kinds: frozenset[EntryKind] = frozenset()
    stages: frozenset[TicketStage] = frozenset()
    preventive: bool = False


def _phrase(text: str) -> _Phrase:
    rest = keywords(text)

    def take(pattern: str) -> bool:
        nonlocal rest
        rest, found = re.subn(rf"\b(?:{pattern})\b", "", rest)
        return bool(found)

    stages = frozenset(stage for stage, pattern in _STAGES.items() if take(pattern))
    kinds = frozenset(kind for kind, pattern in _KINDS.items() if take(pattern))
    preventive = take(_PREVENTIVE)
    take(_FILLER)
    if rest.strip() or not (stages or kinds or preventive):
        return _Phrase(text, False)
    # A swap ahead of a predicted failure is not a failure.
    return _Phrase(text, True, frozenset({"replaced"}) if preventive else kinds, stages, preventive)


@lru_cache(maxsize=4096)
def outcome(
    topics: tuple[str, ...],
    results: tuple[str, ...],
    statuses: tuple[str, ...],
    given: EntryKind | None,
) -> Outcome:
    """From the cells that say what a ticket is about, how it ended and where it stands.

    `given` stands in for every kind that the cells name, but cannot close an open ticket.
    """
    topic, result, status = (
        [_phrase(text) for text in texts if not is_blank(text)]
        for texts in (topics, results, statuses)
    )
    for phrase in status:
        if not phrase.understood:
            raise InputError(f"the status {phrase.text[:60]!r} is not open, closed or cancelled")
    # A "planned replacement" that is closed has been made.
    stages = {stage for phrase in [*result, *status] or topic for stage in phrase.stages}
    if not (result or status) and (statuses or (results and topic)):
        stages.add("open")
    stage: TicketStage = next((stage for stage in _STAGES if stage in stages), "done")
    kinds = {given} if given else _kinds(topic, result, status)
    if stage == "done" and not kinds:
        raise _not_an_event(next((p.text for p in (*topic, *result, *status)), ""))
    # An open ticket's failure has happened. Its swap has not.
    proven = kinds if stage == "done" else {"failed", "deferred"} if stage == "open" else set()
    ordered = [kind for kind in _KINDS if kind in kinds]
    happened = tuple(kind for kind in ordered if kind in proven)
    return Outcome(happened, tuple(kind for kind in ordered if kind not in proven), stage)


def _kinds(topic: list[_Phrase], result: list[_Phrase], status: list[_Phrase]) -> set[EntryKind]:
    if result and not result[0].understood:
        raise _not_an_event(result[0].text)
    asked = {kind for phrase in topic for kind in phrase.kinds}
    if asked - {"failed"} and any(phrase.kinds == {"failed"} for phrase in status):
        raise InputError("the status 'failed' could be the disk's or the work's")
    ended = {kind for phrase in (*result, *status) for kind in phrase.kinds}
    for phrase in topic:
        if not (phrase.understood or "failed" in ended) and _FAILURE.search(keywords(phrase.text)):
            raise _not_an_event(phrase.text)
    if any(phrase.preventive for phrase in (*topic, *result, *status)):
        asked.discard("failed")
    # How it ended outranks what was asked for, but does not undo the failure that began it.
    return ended | (asked & {"failed"}) if ended else asked


def _not_an_event(text: str) -> InputError:
    return InputError(f"{text[:60]!r} is not one of failed, replaced, retired and deferred")
