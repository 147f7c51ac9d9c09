"""The headings and the words that closed arrays use in their exports."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from collectors.cells import is_blank, keywords
from collectors.counters import COUNTERS
from collectors.headers import PLACE_COLUMNS, Spellings, match_columns, squeezed
from collectors.records import FAILED, PASSED, GroupState, Medium, MemberState, Protocol

T = TypeVar("T")

_COUNTER_SPELLINGS = {
    "reallocated": "reallocatedsectorct reallocatedsectorcount reallocatedsectorscount "
    "growndefectlist reallocatedblocks",
    "pending": "currentpendingsector currentpendingsectors currentpendingsectorcount "
    "pendingsectorcount",
    "uncorrectable": "reporteduncorrect reporteduncorrectable reporteduncorrectableerrors "
    "uncorrectableerrorcount mediaerrorcount",
    "offline_uncorrectable": "uncorrectablesectors uncorrectablesectorcount",
    "crc_errors": "udmacrcerrorcount crcerrorcount",
    "wear_percent": "percentageused percentused",
    "raid_predictive_failures": "predictivefailurecount",
    "temperature_c": "temperature temperaturecelsius temp tempc",
    "power_cycles": "powercyclecount",
}
_SPELLINGS = {
    "date": "timestamp datetime dateutc timeutc collected collectedat collectiontime reportdate",
    "time": "",
    "model": "modelnumber diskmodel drivemodel devicemodel productid",
    "health": "healthstatus healthstate diskhealth drivehealth smarthealth smarthealthstatus "
    "smartstatus overallhealth",
    "status": "diskstatus drivestatus diskstate drivestate runningstatus state",
    "protocol": "interface interfacetype",
    "medium": "mediatype media",
    "capacity_bytes": "sizebytes",
    "firmware": "firmwareversion firmwarerevision",
    "wwn": "",
    "group_state": "groupstatus raidgroupstate raidgroupstatus raidstate raidstatus "
    "diskgroupstate diskgroupstatus",
    "member_state": "memberstatus",
    "span": "",
}


COLUMNS: Spellings = {
    **PLACE_COLUMNS,
    "raid_group": (*PLACE_COLUMNS["raid_group"], "group", "diskgroup"),
    **{name: others.split() for name, others in _SPELLINGS.items()},
    **{
        name: [
            *map(squeezed, (counter.label, *counter.local.values())),
            *_COUNTER_SPELLINGS.get(name, "").split(),
        ]
        for name, counter in COUNTERS.items()
    },
}


def has_raid_state(headings: Iterable[str]) -> bool:
    """Whether a table is a closed array's, whatever else it holds."""
    states = {name: COLUMNS[name] for name in ("group_state", "member_state")}
    return bool(match_columns(list(headings), states).keys() & states.keys())


def _vocabulary(meanings: dict[T, str]) -> dict[str, T]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split(", ")}


_SOUND = "ok, good, healthy, normal, optimal, online"
VERDICTS: dict[str, int | None] = _vocabulary(
    {
        PASSED: f"{_SOUND}, passed, pass",
        FAILED: "failed, failing, predictive failure, predicted failure, impending failure, "
        "about to fail, fail, failure, fault, faulty, broken, bad, dead",
        None: "unknown",
    }
)
MEMBER_STATES: dict[str, MemberState] = _vocabulary(
    {
        "active": f"active, {_SOUND}, up, member, in use, in service",
        "rebuilding": "rebuilding, rebuild, reconstructing, reconstruction, resilvering",
        "spare": "spare, hot spare, hotspare, global spare, dedicated spare",
        "faulty": "faulty, faulted, failed",
        "missing": "missing, absent, removed, offline, not present",
        "unknown": "unknown",
    }
)
GROUP_STATES: dict[str, GroupState] = _vocabulary(
    {
        "optimal": f"{_SOUND}, fault tolerant",
        "degraded": "degraded, partially degraded, critical",
        "rebuilding": "rebuilding, rebuild, reconstructing, reconstruction, resilvering",
        "failed": "failed, faulted, offline",
        "unknown": "unknown",
    }
)
PROTOCOLS: dict[str, Protocol] = _vocabulary(
    {"ATA": "sata, ata", "SAS": "sas, nl sas, scsi, fc", "NVMe": "nvme"}
)
MEDIA: dict[str, Medium] = {"hdd": "hdd", "ssd": "ssd"}

_TROUBLE = {
    *(word for word, verdict in VERDICTS.items() if verdict == FAILED),
    *(
        word
        for word, state in MEMBER_STATES.items()
        if state in ("rebuilding", "faulty", "missing")
    ),
    *(word for word, state in GROUP_STATES.items() if state not in ("optimal", "unknown")),
    *("warning", "error", "abnormal", "unhealthy"),
}
_DEFECT_HEADING = re.compile(
    r"(?!.*(size|spare|limit|threshold)).*"
    r"(defect|realloc|pending|uncorrect|(media|medium)err|bad(block|sector)|predict|fail|alert)"
)


@lru_cache(maxsize=4096)
def word(cell: str) -> str:
    """A state in lower case and without punctuation, or a blank."""
    return "" if is_blank(cell) else keywords(cell) or cell


@lru_cache(maxsize=4096)
def is_alarming(heading: str, cell: str) -> bool:
    """Whether a cell that is not read may be telling of a bad disk."""
    raised = re.fullmatch(r"yes|true|[\d ]*[1-9][\d ]*", word(cell))
    return word(cell) in _TROUBLE or bool(raised and _DEFECT_HEADING.match(squeezed(heading)))
