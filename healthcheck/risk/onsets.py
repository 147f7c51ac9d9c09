"""How fast the disks of each drive model are getting their first bad sectors.

A bad model or batch shows in this weeks before enough of its disks have failed to learn from.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from healthcheck.numeric import Floats, Indices
from healthcheck.risk.trace import Trace, day_key

WEEKS = 8
# A model's rate starts from the usual one, which counts for as much as this many of its disks.
USUAL_RATE, _USUAL_DISKS = 0.005, 200


class Onsets:
    def __init__(self, disks: pd.DataFrame, traces: Sequence[Trace]) -> None:
        self._model = pd.factorize(disks.model)[0]
        self._came = np.sort(day_key(self._model, disks.first_day.to_numpy()))
        self._went = np.sort(day_key(self._model, disks.last_read.to_numpy() + 1))
        troubled = np.min([trace.troubled_from(len(disks)) for trace in traces], axis=0)
        # Errors that a counter held when it was first read may be years old.
        disk, day = np.hstack([trace.rises() for trace in traces])
        began = np.unique(disk[day == troubled[disk]])
        self._began = np.sort(day_key(self._model[began], troubled[began].astype(np.intp)))

    def rate(self, disks: Indices, days: Indices) -> Floats:
        """The share of each disk's model that got a first error in the WEEKS up to each day."""
        asked, at = np.unique(day_key(self._model[disks], days), return_inverse=True)
        weeks = asked[:, None] - 7 * np.arange(WEEKS + 1)
        came, went, began = (
            np.searchsorted(keys, weeks, "right") for keys in (self._came, self._went, self._began)
        )
        watched = (came - went)[:, 1:].mean(axis=1)
        rates = (began[:, 0] - began[:, -1] + USUAL_RATE * _USUAL_DISKS) / (watched + _USUAL_DISKS)
        each: Floats = rates[at]
        return each
