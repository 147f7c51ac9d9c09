"""The stored history as flat rows that name disks and places instead of numbering them."""

from dataclasses import fields
from typing import Any

from collectors.records import Identity, Place
from healthcheck.store.database import Store
from healthcheck.store.readings import FIELDS

_OWN = tuple(field.name for field in fields(Identity))
# `second_hand` is set for a disk that has never given its own name. It says which parts of the
# name that another source gave can be relied on.
IDENTITY = (*_OWN, "second_hand")
SERIAL_ONLY, SERIAL_AND_MODEL = "serial", "serial and model"
PLACE = tuple(field.name for field in fields(Place))
READING = (*FIELDS, "attributes")


def days(store: Store) -> list[int]:
    return [day for (day,) in store.rows("SELECT day FROM days ORDER BY day")]


def identities(store: Store) -> list[Any]:
    """(id, *IDENTITY)"""
    return store.rows(
        f"""SELECT id, {", ".join(_OWN)}, CASE any_model WHEN 1 THEN ? WHEN 0 THEN ? END
            FROM disks LEFT JOIN provisional_disks ON disk_id = id""",
        SERIAL_ONLY,
        SERIAL_AND_MODEL,
    )


def places(store: Store) -> list[Any]:
    """(id, *PLACE)"""
    return store.rows(f"SELECT id, {', '.join(PLACE)} FROM places")


def readings(store: Store, day: int) -> list[Any]:
    return store.rows(
        f"""SELECT {", ".join(READING)} FROM readings LEFT JOIN attributes USING (day, disk_id)
            WHERE day = ?""",
        day,
    )


def inventory(store: Store) -> list[Any]:
    """Every listing as it is stored."""
    return store.rows("SELECT * FROM inventory")


def firmware(store: Store) -> list[Any]:
    """(disk id, firmware, first seen, last seen)"""
    return store.rows("SELECT * FROM firmwares")
