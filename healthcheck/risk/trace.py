"""One counter's history for the whole fleet, kept as its changes and read back at any day."""

from collections.abc import Callable

import numpy as np

from healthcheck.numeric import Floats, Indices

HALF_LIVES = (2, 10, 45)
MONTH = 30
_DAY_BITS = 20

# (disks, days) -> the day of each disk's last reading before that day.
ReadBefore = Callable[[Indices, Indices], Floats]


def day_key(owners: Indices, days: Indices) -> Indices:
    """One number that sorts by owner and then by day."""
    keys: Indices = owners << _DAY_BITS | np.maximum(days, 0)
    return keys


class Trace:
    """Rows must be sorted by disk and then day. A blank value leaves the one before it standing.

    A `cumulative` counter cannot truly fall, so a fall is a reset or a misreading: it does not
    clear the disk's record, and a jump straight back is not growth.
    """

    def __init__(
        self,
        disks: Indices,
        days: Indices,
        values: Floats,
        read_before: ReadBefore,
        *,
        cumulative: bool,
    ) -> None:
        known = ~np.isnan(values)
        disks, days, values = disks[known], days[known], values[known]
        first = np.diff(disks, prepend=-1) != 0
        kept = first | (np.diff(values, prepend=0) != 0)
        # Row 0 is a blank that every unknown disk and day lands on.
        self._disk, self._day = np.r_[-1, disks[kept]], np.r_[0, days[kept]]
        self._value, first = np.r_[np.nan, values[kept]], np.r_[True, first[kept]]
        self._key = day_key(self._disk, self._day)
        rows = np.arange(len(first))
        self._start = np.maximum.accumulate(np.where(first, rows, 0))

        self._before = np.where(first, self._value, np.roll(self._value, 1))
        if cumulative:
            earlier = np.roll(self._before, 1)
            bounced = ~first & (self._before < earlier) & (self._value >= earlier)
            self._before = np.where(bounced, earlier, self._before)
        gain = np.fmax(self._value - self._before, 0)
        rose = gain > 0
        self._rises = np.r_[np.flatnonzero(rose), 0]
        self._count = np.cumsum(rose)
        self._quiet_on = self._day - 1.0
        self._quiet_on[rose] = read_before(self._disk[rose], self._day[rose])
        # Growth seen after a gap is dated to the middle of the gap.
        late = (self._day - self._quiet_on - 1) / 2
        self._rose_on = np.where(rose, self._day - late, -np.inf)

        self._level, self._gained = self._value.copy(), gain.copy()
        self._half_lives = np.array([*HALF_LIVES, HALF_LIVES[1]])
        self._faded = np.column_stack([*[rose] * len(HALF_LIVES), gain]) * self._fade(late)
        # Each pass extends every disk's running sums by one row, so no disk's sums touch another's.
        rows = np.flatnonzero(rows - self._start == 1)
        while len(rows):
            waited = self._day[rows] - self._day[rows - 1]
            self._faded[rows] += self._faded[rows - 1] * self._fade(waited)
            self._gained[rows] += self._gained[rows - 1]
            self._rose_on[rows] = np.maximum(self._rose_on[rows], self._rose_on[rows - 1])
            if cumulative:
                self._level[rows] = np.maximum(self._level[rows], self._level[rows - 1])
            rows = rows[rows + 1 < len(first)] + 1
            rows = rows[~first[rows]]

    def __bool__(self) -> bool:
        """Whether any disk reports this counter."""
        return len(self._key) > 1

    def value(self, disks: Indices, days: Indices) -> Floats:
        values: Floats = self._value[self._row(disks, days)]
        return values

    def first_day(self, disks: Indices, days: Indices) -> Floats:
        """When the counter was first read, if that was by these days."""
        return self._first_day(self._row(disks, days))

    def trend(self, disks: Indices, days: Indices) -> dict[str, Floats]:
        """What was known on each day. If nothing, `now`, `level` and `watched` are blank."""
        row = self._row(disks, days)
        trend = {"now": self._value[row], "level": self._level[row]}
        trend["watched"] = days - self._first_day(row)
        # Nearly every disk has never moved, so the rest is worked out for the few that have.
        moved = np.flatnonzero(self._gained[row] > 0)
        row, disks, days = row[moved], disks[moved], days[moved]
        month_ago = np.maximum(self._row(disks, days - MONTH), self._start[row])
        faded = self._faded[row] * self._fade(days - self._day[row])
        next_rise = self._rises[self._count[month_ago]]
        parts = {
            **{f"rises_{life}": faded[:, at] for at, life in enumerate(HALF_LIVES)},
            "growth": faded[:, -1],
            "month_rises": self._count[row] - self._count[month_ago],
            "month_gain": self._gained[row] - self._gained[month_ago],
            "month_from": self._before[next_rise],
            "month_days": days - self._quiet_on[next_rise],
            "since": days - self._rose_on[row],
        }
        for name, values in parts.items():
            trend[name] = np.full(len(trend["now"]), np.inf if name == "since" else 0.0)
            trend[name][moved] = values
        return trend

    def troubled_from(self, size: int) -> Floats:
        """For each of `size` disks, the first day on which the counter was above zero."""
        days = np.full(size, np.inf)
        above = self._value > 0
        np.minimum.at(days, self._disk[above], self._day[above])
        return days

    def rises(self) -> tuple[Indices, Indices]:
        """The disk and day of every rise."""
        return self._disk[self._rises[:-1]], self._day[self._rises[:-1]]

    def _row(self, disks: Indices, days: Indices) -> Indices:
        row = np.searchsorted(self._key, day_key(disks, days), "right") - 1
        return np.where(self._disk[row] == disks, row, 0)

    def _first_day(self, row: Indices) -> Floats:
        return np.where(row > 0, self._day[self._start[row]], np.nan)

    def _fade(self, days: Floats | Indices) -> Floats:
        faded: Floats = np.exp2(-days[:, None] / self._half_lives)
        return faded
