"""Backblaze's Drive Stats format: one row per disk and day, with each attribute in two columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from collectors import cells
from collectors.columns import Batch, batches
from collectors.decode import RULES, corrections, rule_for
from collectors.errors import InputError
from collectors.families import medium_of
from collectors.headers import Header, column_name
from collectors.records import Medium, Place
from collectors.sources import Source

_ATTRIBUTE = re.compile(r"smart_(\d{1,3})_(raw|normali[sz]ed)")
_VOLUME = re.compile(r"^DELLBOSS", re.IGNORECASE)
_REQUIRED = ("date", "serial", "model")
_LOCATION = ("datacenter", "vault_id", "pod_id", "pod_slot_num")
_EPOCH = date(1970, 1, 1)
_JOIN = "\x1f"


@dataclass(frozen=True, slots=True)
class History:
    """Good rows as columns. `disk` and `place` are keys for `identities()` and `place()`."""

    table: pa.Table
    failures: pa.Table
    done: float


def is_history(names: Sequence[str]) -> bool:
    return any(_ATTRIBUTE.fullmatch(name) for name in names) or "failure" in names


def ignored_columns(names: Sequence[str]) -> list[str]:
    """Raises unless the columns make a history."""
    if missing := [name for name in _REQUIRED if name not in names]:
        raise InputError(f"has no {' or '.join(missing)} column")
    known = {*_REQUIRED, *_LOCATION, "capacity_bytes", "failure"}
    read = Counter(name for name in names if name in known or _ATTRIBUTE.fullmatch(name))
    if twice := [name for name, times in read.items() if times > 1]:
        raise InputError(f"has more than one column for {twice[0]!r}")
    return [name for name in names if name and name not in read]


def identities(keys: Sequence[str]) -> dict[str, Sequence[Any]]:
    """A column for each field of Identity."""
    serials, _, kinds = zip(*(key.partition(_JOIN) for key in keys), strict=True)
    models, media, capacities = zip(*map(_kind, kinds), strict=True)
    return {
        "serial": serials,
        "model": models,
        "protocol": ["ATA"] * len(keys),
        "medium": media,
        "wwn": [None] * len(keys),
        "firmware": [None] * len(keys),
        "capacity_bytes": capacities,
    }


@lru_cache(maxsize=4096)
def _kind(key: str) -> tuple[str, Medium, int | None]:
    """The part of an identity that thousands of disks share."""
    model, capacity = key.split(_JOIN)
    model = " ".join(model.split())
    return model, medium_of(model), int(capacity) or None


def place(key: str, array: str | None) -> Place:
    """A vault is an array, and a pod an enclosure."""
    site, vault, pod, slot = (cells.label(part) for part in key.split(_JOIN))
    return Place(
        "history",
        array=array or (vault and f"vault-{vault}"),
        site=site,
        enclosure=pod and (f"vault-{vault}-pod-{pod}" if array and vault else f"pod-{pod}"),
        slot=slot,
        slot_source="import" if slot else None,
    )


def read_history(
    source: Source,
    header: Header | None,
    order: cells.DateOrder | None,
    problem: Callable[[str], None],
) -> Iterator[History]:
    """Each bad row goes to `problem` with its cause, and the rest are kept."""
    for batch in batches(source, header, problem):
        order = order or _date_order(batch, source.name)
        yield _decode(batch, order, "row" if header is None else "line", problem)


def _date_order(batch: Batch, file_name: str) -> cells.DateOrder | None:
    texts = [text for text in batch.distinct("date")[0] if not cells.is_blank(text)]
    if proven := cells.date_order(texts):
        return proven
    # A daily file is named after its day.
    for order in ("dmy", "mdy"):
        try:
            if texts and all(str(cells.day(text, order)) in file_name for text in texts):
                return order
        except InputError:
            break
    return None


def _day(text: str, order: cells.DateOrder | None) -> int:
    day = cells.day(text, order)
    if day is None:
        raise InputError("is blank")
    if day > datetime.now(UTC).date():
        raise InputError(f"{day} is in the future")
    return (day - _EPOCH).days


def _is_no_date(text: str) -> bool:
    return cells.is_blank(text) or bool(cells.NOT_A_ROW.fullmatch(text.strip()))


def _text(batch: Batch, name: str) -> pa.Array:
    if name not in batch.columns:
        return pa.repeat("", len(batch.lines))
    text = batch.columns[name].cast(pa.string()).fill_null("")
    clean = pc.all(pc.ascii_is_printable(text)).as_py()
    return text if clean else pc.replace_substring_regex(text, cells.DEBRIS, "")


def _mask(condition: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(condition.to_numpy(zero_copy_only=False), bool)


def _decode(
    batch: Batch, order: cells.DateOrder | None, unit: str, problem: Callable[[str], None]
) -> History:
    serials, models = (pc.utf8_trim_whitespace(_text(batch, n)) for n in ("serial", "model"))
    blanks = pa.array(sorted(cells.BLANKS))
    no_serial, no_model = (_mask(pc.is_in(pc.utf8_lower(c), blanks)) for c in (serials, models))
    batch.reject(no_serial, "serial is blank")
    batch.reject(no_model, "model is blank")
    rounded = _mask(pc.match_substring_regex(serials, cells.ROUNDED_SERIAL))
    batch.reject(rounded, "serial was rounded by a spreadsheet")
    days = batch.convert("date", lambda text: _day(text, order))
    failed = batch.convert("failure", lambda text: bool(cells.flag(text)))
    # Empty rows, totals, repeats of the header and RAID volumes are not readings, and not faults.
    ignored = no_serial & no_model & (batch.convert("date", _is_no_date) == 1)
    ignored |= (
        batch.convert("model", lambda t: bool(_VOLUME.match(t)) or column_name(t) == "model") == 1
    )

    capacity = pa.repeat("0", len(days))
    if "capacity_bytes" in batch.columns:
        capacity = batch.counts("capacity_bytes")[0].fill_null(0).cast(pa.string())
    table = pa.table(
        {
            "day": days,
            "disk": pc.binary_join_element_wise(serials, models, capacity, _JOIN),
            "place": pc.binary_join_element_wise(*(_text(batch, n) for n in _LOCATION), _JOIN),
            **_attributes(batch, ignored, unit, problem),
        }
    )
    keep = ~ignored
    for row, why in sorted(batch.faults.items()):
        if keep[row]:
            problem(f"{unit} {batch.lines[row]}: {why}")
            keep[row] = False
    failures = table.select(["day", "disk"]).filter(keep & (failed == 1))
    return History(table if keep.all() else table.filter(keep), failures, batch.done)


def _attributes(
    batch: Batch, ignored: NDArray[np.bool_], unit: str, problem: Callable[[str], None]
) -> dict[str, pa.Array]:
    """The named counters, all else as JSON, and the flags."""
    raw: dict[str, pa.Array] = {}
    normalised: dict[str, pa.Array] = {}
    flagged: dict[str, NDArray[np.bool_]] = {}
    for name, column in batch.columns.items():
        if (match := _ATTRIBUTE.fullmatch(name)) and column.null_count < len(column):
            number = str(int(match[1]))
            (raw if match[2] == "raw" else normalised)[number], dropped = batch.counts(name)
            if (dropped := dropped & ~ignored).any():
                flagged[number] = dropped | flagged.get(number, False)
                problem(
                    f"{unit} {batch.lines[dropped.argmax()]}: {name} is out of range or "
                    f"was rounded, and is stored as unknown ({dropped.sum():,} such values)"
                )
    columns = _counters(batch, raw, flagged)
    columns |= _corrected(batch, raw, normalised, columns)
    raw = _beyond_counters(raw, normalised, columns)
    if raw or normalised:
        columns["attributes"] = _as_json(raw, normalised, len(batch.lines))
    if flagged:
        words = [pa.array(np.where(flagged[name], f"{name} ", "")) for name in sorted(flagged)]
        flags = pc.utf8_rtrim(pc.binary_join_element_wise(*words, ""), " ")
        columns["flags"] = pc.if_else(pc.equal(flags, ""), None, flags)
    return columns


def _counters(
    batch: Batch, raw: dict[str, pa.Array], flagged: dict[str, NDArray[np.bool_]]
) -> dict[str, pa.Array]:
    models, codes = batch.distinct("model")
    counters: dict[str, pa.Array] = {}
    for number, rule in RULES.items():
        if (column := raw.get(str(number))) is None:
            continue
        applies = np.array([rule_for(number, None, m, medium_of(m)) is not None for m in models])
        known = applies[codes] & _mask(column.is_valid())
        values, plausible = rule.decode(column.fill_null(0).to_numpy())
        if (known & ~plausible).any():
            flagged[rule.counter] = (known & ~plausible) | flagged.get(rule.counter, False)
        decoded = pc.if_else(known & plausible, values, None)
        counters[rule.counter] = pc.coalesce(counters.get(rule.counter, decoded), decoded)
    return counters


def _corrected(
    batch: Batch,
    raw: dict[str, pa.Array],
    normalised: dict[str, pa.Array],
    counters: dict[str, pa.Array],
) -> dict[str, pa.Array]:
    """Row by row, for the few that need it: SSDs, and disks whose 187 passes 16 bits."""
    models, codes = batch.distinct("model")
    media = [medium_of(model) for model in models]
    chosen = np.array([medium == "ssd" for medium in media], bool)[codes]
    if "187" in raw:
        chosen |= raw["187"].fill_null(0).to_numpy() > RULES[187].mask
    rows = np.flatnonzero(chosen)
    if not len(rows):
        return {}
    raws, levels, decoded = (
        {key: column.take(rows).to_pylist() for key, column in columns.items()}
        for columns in (raw, normalised, counters)
    )
    blank = [None] * len(rows)
    pairs = {
        int(n): list(zip(raws.get(n, blank), levels.get(n, blank), strict=True))
        for n in raws.keys() | levels.keys()
    }
    changed: dict[str, list[int | None]] = {}
    for at, code in enumerate(codes[rows].tolist()):
        attributes = {n: column[at] for n, column in pairs.items() if column[at] != (None, None)}
        known = {name: column[at] for name, column in decoded.items()}
        for name, value in corrections(models[code], media[code], attributes, {}, known).items():
            if name not in changed:
                changed[name] = list(decoded.get(name, blank))
            changed[name][at] = value
    nothing = pa.nulls(len(chosen), pa.int64())
    return {
        name: pc.replace_with_mask(
            counters.get(name, nothing), chosen, pa.array(values, pa.int64())
        )
        for name, values in changed.items()
    }


def _beyond_counters(
    raw: dict[str, pa.Array], normalised: dict[str, pa.Array], counters: dict[str, pa.Array]
) -> dict[str, pa.Array]:
    """Without the raw values that their named counter already holds in full."""
    rest = dict(raw)
    for name, counter in counters.items():
        number = next((str(n) for n, rule in RULES.items() if rule.counter == name), "")
        if number in raw:
            rule = RULES[int(number)]
            held = pc.equal(raw[number], pc.divide(counter, rule.scale)).fill_null(False)
            if number in normalised:
                held = pc.and_(held, normalised[number].is_null())
            rest[number] = pc.if_else(held, None, raw[number])
    return {number: column for number, column in rest.items() if column.null_count < len(column)}


def _as_json(raw: dict[str, pa.Array], normalised: dict[str, pa.Array], rows: int) -> pa.Array:
    nothing = pa.nulls(rows, pa.int64())
    parts = []
    for number in sorted(raw.keys() | normalised.keys()):
        pair = raw.get(number, nothing), normalised.get(number, nothing)
        first, second = (column.cast(pa.string()).fill_null("null") for column in pair)
        part = pc.binary_join_element_wise(f',"{number}":[', first, ",", second, "]", "")
        if pair[0].null_count and pair[1].null_count:
            part = pc.if_else(pc.or_(pair[0].is_valid(), pair[1].is_valid()), part, "")
        parts.append(part)
    joined = pc.binary_join_element_wise(*parts, "}", "")
    return pc.if_else(pc.equal(joined, "}"), None, pc.binary_replace_slice(joined, 0, 1, "{"))
