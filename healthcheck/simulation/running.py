"""Runs the simulated fleet forward, and writes what a collector would have written."""

from collections.abc import Callable, Iterable

import numpy as np

from collectors.identity import serial_key
from collectors.records import Group, Member, MemberState
from healthcheck import clock
from healthcheck.numeric import Mask
from healthcheck.simulation.ageing import NEVER, Disks
from healthcheck.simulation.estate import (
    LAYER,
    PRODUCTS,
    SUPPLIERS,
    Array,
    build_arrays,
    serial_of,
    state_of,
)
from healthcheck.store import events, facts, inventory, polls, raid
from healthcheck.store.bulk import Columns
from healthcheck.store.database import Store
from healthcheck.store.disks import identify, locate
from healthcheck.store.readings import add_days

_SWAP_AFTER_DAYS = 3
_POLLED_AT = 5 * clock.HOUR
_READINGS_PER_COMMIT = 400_000


class Simulation:
    """A failed disk is swapped three days later. Half announce it, and half just stop."""

    def __init__(self, store: Store, disks: int, days: int, end: int, seed: int = 0) -> None:
        self.store, self.end, self.day = store, end, end - days
        self.rng = np.random.default_rng(seed)
        self.arrays = build_arrays(disks)
        self.array_of = [array for array in self.arrays for _ in array.slots]
        self.disks = Disks([array.product for array in self.array_of], self.rng)
        self.announces = self.rng.random(disks) < 0.5
        self.absent = np.zeros(disks, bool)
        self.fitted_on = np.zeros(disks, np.int64)
        self.ids = np.zeros(disks, np.int64)
        self.serials = [""] * disks
        self.silent: set[str] = set()
        self.scripted: dict[int, list[Callable[[], None]]] = {}
        self._made = 0
        with store.write():
            facts.put(store, "simulated", f"seed {seed}")
            self.places = np.array([locate(store, a.place(s)) for s, a in enumerate(self.array_of)])
            self._fit(range(disks))

    def run_until(self, last: int, advance: Callable[[int], None] = lambda day: None) -> None:
        """Live through each day up to `last`, and record that day's polls and RAID state."""
        while self.day < last:
            days = min(last - self.day, max(1, _READINGS_PER_COMMIT // len(self.ids)))
            add_days(self.store, (self._next_day() for _ in range(days)))
            advance(self.day)
        with self.store.write():
            for array in self.arrays:
                self._poll(array)

    def swap(self, disk_ids: Iterable[int]) -> None:
        """Put new disks in the slots of these, as an operator would."""
        slots = np.flatnonzero(np.isin(self.ids, list(disk_ids)))
        self.disks.renew(slots)
        self.fitted_on[slots] = self.day
        with self.store.write():
            self._fit(slots.tolist())

    def listing(self, slot: int) -> inventory.Listing:
        array = self.array_of[slot]
        place = array.place(slot)
        bought = self.day - int(self.disks.hours[slot]) // 24
        rack = f"R{self.arrays.index(array) // 2 + 1:02}"
        key = serial_key(self.serials[slot])
        where = (array.name, array.site, rack, place.enclosure, place.slot)
        year = clock.to_date(bought).year
        return inventory.Listing(
            key,
            self.day,
            *where,
            warranty_end=bought + 5 * 365,
            purchase_date=bought,
            purchase_order=f"PO-{year}-{PRODUCTS.index(array.product) + 1}",
            supplier=SUPPLIERS[year % len(SUPPLIERS)],
            unit_cost=array.product.price,
        )

    def _fit(self, slots: Iterable[int]) -> None:
        listings = []
        for slot in slots:
            self._made += 1
            self.serials[slot] = serial_of(self._made)
            identity = self.array_of[slot].product.identity(
                self.serials[slot], f"FW0{2 + slot % 2}"
            )
            self.ids[slot] = identify(self.store, identity, 0)
            listings.append(self.listing(slot))
        inventory.add(self.store, listings)

    def _at(self) -> int:
        return min(self.day * clock.DAY + _POLLED_AT, clock.now())

    def _dead(self) -> Mask:
        dead: Mask = (self.disks.fails_on <= self.day) & ~self.announces
        return dead

    def _next_day(self) -> tuple[int, Columns]:
        self.day += 1
        fails_on = self.disks.fails_on
        self.swap(self.ids[(fails_on + _SWAP_AFTER_DAYS <= self.day) & ~self.absent].tolist())
        for step in self.scripted.get(self.day, ()):
            step()
        self.disks.live(self.day)
        for slot in np.flatnonzero((fails_on == self.day) & ~self.announces & ~self.absent):
            events.observe_failure(self.store, int(self.ids[slot]), self.day, "raid")
        read = np.flatnonzero(~self.absent & ~self._dead())
        read = read[np.argsort(self.ids[read])]
        columns = {
            "disk_id": self.ids[read].tolist(),
            "at": [self._at()] * len(read),
            "place_id": self.places[read].tolist(),
            "verdict": (fails_on[read] <= self.day).astype(int).tolist(),
        }
        for name, (values, reported) in self.disks.counters().items():
            columns[name] = np.where(reported[read], values[read], None).tolist()  # type: ignore[call-overload]
        return self.day, columns

    def _poll(self, array: Array) -> None:
        at, dead = self._at(), self._dead()
        if array.name in self.silent:
            poll = polls.Poll(array.name, array.name, at, "unreachable", "No route to host", 0)
            polls.add(self.store, poll)
            return
        lost = [slot for slot in array.slots if dead[slot]]
        read = len(array.slots) - len(lost) - int(self.absent[array.slots].sum())
        probes = (polls.Probe(f"slot{s}", int(self.ids[s]), "unreadable", "") for s in lost)
        polls.add(self.store, polls.Poll(array.name, array.name, at, "ok", "", read), probes)

        def member(slot: int, span: int, state: MemberState) -> Member:
            if self.absent[slot]:
                return Member("an empty seat", "missing", span)
            if state == "active" and self.fitted_on[slot] == self.day:
                state = "rebuilding"
            return Member(
                f"slot{slot}", "faulty" if dead[slot] else state, span, int(self.ids[slot])
            )

        layout, groups = array.layout, []
        spares = [
            member(s, 0, "spare")
            for s in array.spares
            if self.disks.fails_on[s] == NEVER and not self.absent[s]
        ]
        for number, slots in enumerate(array.groups):
            spans = len(layout.tolerates)
            members = [
                member(slot, n * spans // len(slots), "active") for n, slot in enumerate(slots)
            ]
            name, state = f"group-{number}", state_of(members)
            groups.append(Group(name, layout.level, state, layout.tolerates, (*members, *spares)))
        raid.add_state(self.store, array.name, array.name, LAYER, at, groups)
