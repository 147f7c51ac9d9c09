"""Time zones as reports and exports name them, and what to make of a time that names none."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from collectors.records import HOUR

# How far a clock in an unknown zone can be ahead of UTC, in seconds.
FURTHEST_EAST = 14 * HOUR
# Hours east of UTC.
_ZONES: dict[str, float] = {
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MEZ": 1,
    "MESZ": 2,
    "SAST": 2,
    "MSK": 3,
    "WIB": 7,
    "HKT": 8,
    "SGT": 8,
    "AWST": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "EDT": -4,
    "EST": -5,
    "CDT": -5,
    "MDT": -6,
    "MST": -7,
    "PDT": -7,
    "PST": -8,
    # Several zones share each of these. The eastern one makes no reading newer than it is.
    "CST": 8,
    "IST": 5.5,
    "AST": 3,
}


class Zones:
    """A site's zones, at least one. Where a time can be read in several, the earliest counts."""

    def __init__(self, likely: Sequence[tzinfo]) -> None:
        now = datetime.now(UTC)
        self.assumed = max(likely, key=lambda zone: now.astimezone(zone).utcoffset() or timedelta())
        seasons = (now.replace(month=m, day=1).astimezone(z) for z in likely for m in (1, 7))
        self._offsets: dict[str | None, timedelta | None] = {
            **{name: timedelta(hours=hours) for name, hours in _ZONES.items()},
            **{moment.tzname(): moment.utcoffset() for moment in seasons},
        }

    def named(self, name: str) -> tzinfo | None:
        """The zone for a name such as CEST, or for digits such as +0530, if it is known."""
        if digits := re.fullmatch(r"([+-])([01]\d)([0-5]\d)?", name):
            east = timedelta(hours=int(digits[2]), minutes=int(digits[3] or 0))
            return timezone(-east if digits[1] == "-" else east)
        offset = self._offsets.get(name)
        return None if offset is None else timezone(offset)

    def seconds(self, moment: datetime, saved_at: int) -> int:
        """As Unix time. One with no zone is no later than its file, which was saved after it."""
        if moment.tzinfo:
            return int(moment.timestamp())
        at = int(moment.replace(tzinfo=self.assumed).timestamp())
        # No zone explains a longer lead, which is a wrong clock's.
        return saved_at if 0 < at - saved_at <= FURTHEST_EAST else at
