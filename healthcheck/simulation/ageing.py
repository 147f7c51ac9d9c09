"""How simulated disks age, sicken and fail, one day at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from healthcheck.numeric import Mask
from healthcheck.simulation.estate import Product

Ints = NDArray[np.int64]
NEVER = 10**6
_DAILY_FAILURES = 0.013 / 365
_SHOW_SIGNS = 0.64
# For each disk that sickens and fails, this many sicken and recover.
_SCARES = 1.5
_OLD_SCARS = 0.03
_ERRORS = ("reallocated", "pending", "uncorrectable", "command_timeouts", "crc_errors")


class Disks:
    """One entry per slot, for whichever disk is in it."""

    def __init__(self, products: Sequence[Product], rng: np.random.Generator) -> None:
        self.rng, self.size = rng, len(products)
        self.ata = np.array([product.protocol == "ATA" for product in products])
        self.nvme = np.array([product.protocol == "NVMe" for product in products])
        self.ssd = np.array([product.medium == "ssd" for product in products])
        self.hazard = _DAILY_FAILURES * np.array([product.failure_factor for product in products])
        self.errors = {name: np.zeros(self.size, np.int64) for name in _ERRORS}
        self.hours = rng.integers(2_000, 42_000, self.size)
        self.warmth = rng.normal(33, 3.5, self.size) + 7 * self.nvme
        self.wear_per_hour = rng.gamma(5, 1.6e-4, self.size).clip(max=1.9e-3)
        self.fails_on = np.full(self.size, NEVER)
        self.sick_until = np.zeros(self.size, np.int64)
        self.severity = np.zeros(self.size)
        for name in ("reallocated", "crc_errors", "command_timeouts"):
            scarred = rng.random(self.size) < _OLD_SCARS / (1 if name == "reallocated" else 3)
            self.errors[name][scarred] = rng.geometric(0.2, scarred.sum())

    def renew(self, slots: Ints) -> None:
        for counter in (*self.errors.values(), self.hours, self.sick_until):
            counter[slots] = 0
        self.fails_on[slots] = NEVER

    def sicken(self, slots: Ints, until: Ints | int, severity: float) -> None:
        self.sick_until[slots] = until
        self.severity[slots] = severity * self.rng.lognormal(0, 0.5, len(slots))

    def live(self, day: int) -> None:
        rng, errors = self.rng, self.errors
        self.hours += 24
        luck = rng.random(self.size) / self.hazard
        doomed = np.flatnonzero((luck < 1) & (self.fails_on == NEVER))
        warned = doomed[rng.random(len(doomed)) < _SHOW_SIGNS]
        self.fails_on[doomed] = day
        self.fails_on[warned] = day + rng.integers(3, 45, len(warned))
        self.sicken(warned, self.fails_on[warned], 1)
        scared = np.flatnonzero((luck >= 1) & (luck < 1 + _SCARES) & (self.sick_until < day))
        self.sicken(scared, day + rng.integers(2, 20, len(scared)), 0.25)

        sick = np.flatnonzero(self.sick_until >= day)
        rate = self.severity[sick]
        errors["pending"][sick] += 8 * rng.poisson(0.3 * rate)
        errors["uncorrectable"][sick] += rng.poisson(0.5 * rate)
        errors["reallocated"][sick] += 8 * rng.poisson(0.5 * rate)
        remapped = (errors["pending"] > 0) & (rng.random(self.size) < 0.05)
        errors["reallocated"][remapped] += errors["pending"][remapped]
        errors["pending"][remapped] = 0

    def counters(self) -> dict[str, tuple[Ints, Mask]]:
        """Each counter, and the slots whose kind of disk reports it."""
        every = np.ones(self.size, bool)
        spinning_ata = self.ata & ~self.ssd
        temperature = (self.warmth + self.rng.normal(0, 0.8, self.size)).astype(np.int64)
        return {
            "reallocated": (self.errors["reallocated"], ~self.nvme),
            "pending": (self.errors["pending"], spinning_ata),
            "offline_uncorrectable": (self.errors["pending"], spinning_ata),
            "uncorrectable": (self.errors["uncorrectable"], every),
            "command_timeouts": (self.errors["command_timeouts"], spinning_ata),
            "crc_errors": (self.errors["crc_errors"], self.ata),
            "wear_percent": ((self.hours * self.wear_per_hour).astype(np.int64), self.ssd),
            "spare_percent": (np.maximum(100 - self.errors["reallocated"] // 4, 0), self.nvme),
            "spare_threshold": (np.full(self.size, 10), self.nvme),
            "power_on_hours": (self.hours, every),
            "temperature_c": (temperature, every),
            "load_cycles": (self.hours // 9, spinning_ata),
            "bytes_read": (self.hours * 9_000_000_000, every),
            "bytes_written": (self.hours * 2_000_000_000, every),
        }
