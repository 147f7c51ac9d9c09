"""The verdicts of the tools in use today, on the same decoded counters that we see."""

import numpy as np

from healthcheck.numeric import Indices, Mask
from healthcheck.risk.population import Population

PEERS = ("smartd", "Scrutiny", "Backblaze")
# The raw values at which Scrutiny's table of observed failure rates marks an attribute as failed.
_SCRUTINY = {
    "reallocated": (17, 70_000),
    "uncorrectable": (1, 120),
    "command_timeouts": (101, np.inf),
    "pending": (2, 1600),
    "offline_uncorrectable": (1, 16),
}


def peer_flags(population: Population, disks: Indices) -> dict[str, Mask]:
    days = np.full(len(disks), population.day)
    now = {name: population.traces[name].value(disks, days) for name in _SCRUTINY}
    within = [(now[name] >= low) & (now[name] <= high) for name, (low, high) in _SCRUTINY.items()]
    return {
        "smartd": (now["pending"] > 0) | (now["offline_uncorrectable"] > 0),
        "Scrutiny": np.any(within, axis=0),
        "Backblaze": np.any([values > 0 for values in now.values()], axis=0),
    }
