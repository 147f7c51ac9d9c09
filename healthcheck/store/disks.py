"""Which disk a reading belongs to, and where it was taken."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import attrgetter
from typing import Any

from collectors.identity import best_namesake, is_cut_short, model_key, serial_key, serial_stem
from collectors.records import Identity, Place
from healthcheck.store import bulk, firmware
from healthcheck.store.database import AMONG, Store, among, content_id

_HAS_SLOT = 1 << 62
_IDENTITY = tuple(Identity.__dataclass_fields__)
IDENTITY_COLUMNS = ", ".join(_IDENTITY)
_PLACE_FIELDS = attrgetter(*Place.__dataclass_fields__)


def identify(store: Store, identity: Identity, at: int) -> int:
    """The disk's id, made if it is new. `at` is 0 where the source gives no time."""
    disk_id = _find_or_make(store, identity, at)
    if identity.firmware and at:
        firmware.note(store, disk_id, firmware.Stint(identity.firmware, at, at))
    return disk_id


def identify_all(store: Store, identities: bulk.Columns) -> list[int]:
    """As `identify`, for a source with no times, given a column for each field of Identity.

    Only a disk whose serial is in doubt, or of which something is new, is looked up by itself.
    """
    keys = list(map(serial_key, identities["serial"]))
    held = store.rows(
        f"SELECT serial_key, id, {IDENTITY_COLUMNS} FROM disks WHERE serial_key IN {AMONG}",
        among(keys),
    )
    known = {row[0]: row for row in held}
    doubtful = _repeated(keys) | _repeated([row[0] for row in held])
    if stems := {stem for (stem,) in store.rows("SELECT stem FROM provisional_disks")}:
        doubtful.update(key for key in keys if serial_stem(key) in stems)
    is_new = [key not in known and key not in doubtful for key in keys]
    new = {name: list(compress(identities[name], is_new)) for name in _IDENTITY}
    made = count(_add(store, list(compress(keys, is_new)), new, 0))

    def find(key: str, fields: tuple[Any, ...]) -> int:
        if key not in doubtful and known[key][2:] == fields:
            return int(known[key][1])
        return identify(store, Identity(*fields), 0)

    rows = zip(*(identities[name] for name in _IDENTITY), strict=True)
    return [
        next(made) if added else find(key, fields)
        for key, added, fields in zip(keys, is_new, rows, strict=True)
    ]


def _repeated(keys: Sequence[str]) -> set[str]:
    return {key for key, times in Counter(keys).items() if times > 1}


def _add(store: Store, keys: Sequence[str], identities: bulk.Columns, at: int) -> int:
    """Add disks with these serial keys. Their ids count up from the one that is returned."""
    first: int = store.value("SELECT coalesce(max(id), 0) + 1 FROM disks")
    derived = {
        "id": range(first, first + len(keys)),
        "serial_key": keys,
        "model_key": list(map(model_key, identities["model"])),
        "first_at": [at or None] * len(keys),
        "firmware_at": [None if ran is None else at for ran in identities["firmware"]],
    }
    bulk.insert(store, "disks", {**derived, **identities})
    return first


def _find_or_make(store: Store, identity: Identity, at: int) -> int:
    """Model and serial are the key, and the WWN breaks ties."""
    keys = (serial_key(identity.serial), model_key(identity.model))
    candidates = store.rows(
        f"""SELECT id, model_key, firmware_at, first_at, {IDENTITY_COLUMNS} FROM disks
            WHERE serial_key = ?1
            AND coalesce(wwn = ?3, true) ORDER BY model_key = ?2 DESC, wwn IS ?3 DESC, wwn""",
        *keys,
        identity.wwn,
    )
    for disk_id, key, firmware_at, first_at, *held in candidates:
        known = Identity(*held)
        if key == keys[1] or is_cut_short(known.model, identity.model):
            if known.firmware and identity.firmware not in (None, known.firmware):
                ran = firmware.Stint(known.firmware, firmware_at, firmware_at)
                firmware.note(store, disk_id, ran)
            earliest = 0 < at < (first_at or 0)
            if known != identity or earliest or (identity.firmware and firmware_at < at):
                _update(store, disk_id, identity, at)
            return int(disk_id)
    if (disk_id := best_namesake(identity, provisional(store, identity.serial))) is not None:
        _adopt(store, disk_id, identity, at)
        return disk_id
    return _add(store, keys[:1], {name: [getattr(identity, name)] for name in _IDENTITY}, at)


def provisional(store: Store, serial: str) -> dict[int, tuple[Identity, bool]]:
    """The disks that only a second-hand source has named, with a serial like this one."""
    rows = store.rows(
        f"""SELECT id, any_model, {IDENTITY_COLUMNS} FROM provisional_disks
            JOIN disks ON id = disk_id WHERE stem = ? AND wwn IS NULL""",
        serial_stem(serial),
    )
    return {disk_id: (Identity(*fields), bool(any_model)) for disk_id, any_model, *fields in rows}


def _adopt(store: Store, disk_id: int, own: Identity, at: int) -> None:
    store.conn.execute("DELETE FROM provisional_disks WHERE disk_id = ?", (disk_id,))
    store.conn.execute(
        """UPDATE disks SET serial = ?, serial_key = ?, model = ?, model_key = ?, protocol = ?,
           medium = coalesce(?, medium) WHERE id = ?""",
        (
            own.serial,
            serial_key(own.serial),
            own.model,
            model_key(own.model),
            own.protocol,
            own.medium,
            disk_id,
        ),
    )
    _update(store, disk_id, own, at)


def identity_of(store: Store, disk_id: int) -> Identity:
    [fields] = store.rows(f"SELECT {IDENTITY_COLUMNS} FROM disks WHERE id = ?", disk_id)
    return Identity(*fields)


def _update(store: Store, disk_id: int, identity: Identity, at: int) -> None:
    # Each rule gives the same answer in any order of arrival.
    store.conn.execute(
        """UPDATE disks SET
             first_at = iif(:at > 0, min(first_at, :at), first_at),
             serial = min(serial, :serial),
             model_key = iif(length(:key) > length(model_key), :key, model_key),
             model = iif((length(:model), :model) > (length(model), model), :model, model),
             protocol = min(protocol, :protocol),
             medium = coalesce(max(medium, :medium), medium, :medium),
             wwn = coalesce(wwn, :wwn),
             capacity_bytes = coalesce(max(capacity_bytes, :bytes), capacity_bytes, :bytes),
             firmware = iif(:firmware IS NULL OR (firmware_at, firmware) > (:at, :firmware),
                            firmware, :firmware),
             firmware_at = iif(:firmware IS NULL OR firmware_at > :at, firmware_at, :at)
           WHERE id = :id""",
        {
            "id": disk_id,
            "at": at,
            "key": model_key(identity.model),
            "serial": identity.serial,
            "model": identity.model,
            "protocol": identity.protocol,
            "medium": identity.medium,
            "wwn": identity.wwn,
            "bytes": identity.capacity_bytes,
            "firmware": identity.firmware,
        },
    )


def locate(store: Store, place: Place) -> int:
    """The place's id. One with a slot has the larger id, and so wins a tie within a day."""
    fields = _PLACE_FIELDS(place)
    place_id = content_id(fields) | (_HAS_SLOT if place.slot else 0)
    store.conn.execute(
        "INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (place_id, *fields)
    )
    return place_id


def find(store: Store, serial: str) -> list[int]:
    """Every disk with this serial: usually one."""
    found = store.rows(
        "SELECT id FROM disks WHERE serial_key = ? ORDER BY model_key, wwn", serial_key(serial)
    )
    return [disk_id for (disk_id,) in found]


def with_serial(store: Store, serial: str, model: str) -> list[int]:
    """The disks with this serial and model. A controller may cut the model short."""
    rows = store.rows("SELECT id, model_key FROM disks WHERE serial_key = ?", serial_key(serial))
    return [disk_id for disk_id, key in rows if model_key(model) in key]


def serials(store: Store, disk_ids: Iterable[int]) -> dict[int, str]:
    return dict(store.rows(f"SELECT id, serial FROM disks WHERE id IN {AMONG}", among(disk_ids)))
