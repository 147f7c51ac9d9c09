"""Numbers, dates and flags as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache, partial
from typing import Literal, cast

from dateutil import parser

from collectors.errors import InputError
from collectors.zones import Zones

DateOrder = Literal["dmy", "mdy"]
BLANKS = frozenset({"", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"})
_FLAGS = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "false", "no", "n"), False
)

# In place of a serial: a total, or the fence around a pasted table.
NOT_A_ROW = re.compile(r"(grand )?totals?:?|```.*", re.IGNORECASE)
ROUNDED_SERIAL = r"^\d[.,]\d+[Ee]\+\d+$"
# Terminal colours, the NULs that pad fixed-width exports, and zero-width marks.
DEBRIS = "\x1b\\[[0-9;]*m|[\\x00-\\x08\\x0e-\\x1f\\x7f\u200b\ufeff]"
_PLAIN = re.compile(r"([+-]?\d{1,60})(?:[.,]0+)?", re.ASCII)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.'’ ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,]0+)?", re.ASCII)
_SCIENTIFIC = re.compile(r"[+-]?\d{1,20}([.,]\d{1,40})?e[+-]?\d{1,2}", re.IGNORECASE | re.ASCII)
_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹]|[A-Z]{3})?"
_AMOUNT = r"(\d{1,9}(?:[,.'’ ]\d{3}){0,3})(?:[.,](\d{1,2}|\d{4,20}))?"
_PRICE = re.compile(f"{_CURRENCY} ?{_AMOUNT} ?{_CURRENCY}", re.ASCII)
_THOUSAND_OR_ONE = re.compile(r"[1-9]\d{0,2}[.,]000")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_NAME_BEFORE_OFFSET = re.compile(
    r"\(?(?<![A-Z-])(?![AP]M)[A-Z]{2,5} ?(?=[+-][\d:]+(?![\d:-]))([+-][\d:]{1,5})\)?"
)
_NAME_AFTER_OFFSET = re.compile(r"(:.*[+-][\d:]{2,5}) ([A-Z]{3,5}|\(.*\))$")
_SLOT_AS_DATE = re.compile(
    r"\d{4}-\d\d-\d\d( 00:00:00)?|\d{1,2}-[A-Z][a-z]{2}|\d{1,2}/\d{1,2}/\d{4}"
)
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class RoundedError(InputError):
    """A spreadsheet kept only the first digits of a number."""


def is_blank(text: str) -> bool:
    return text.strip().lower() in BLANKS


def whole_number(text: str) -> int | None:
    """An exact integer, or None for a blank. "1,234" and "1.234" can only be thousands here."""
    text = _tidy(text).lstrip("'").replace("−", "-")
    if is_blank(text):
        return None
    if match := _GROUPED.fullmatch(text):
        return int(match[1].replace(match[2], ""))
    if match := _PLAIN.fullmatch(text):
        return int(match[1])
    if _SCIENTIFIC.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        if int(number.as_tuple().exponent) > 0:
            raise RoundedError(f"{text!r} was rounded, probably by a spreadsheet")
        if number == int(number):
            return int(number)
    raise InputError(f"{text[:40]!r} is not a whole number")


def price(text: str) -> float | None:
    """An amount of money, less its currency. A separator before three digits marks thousands."""
    if is_blank(text):
        return None
    match = _PRICE.fullmatch(_tidy(text))
    if not match:
        raise InputError(f"{text[:40]!r} is not a price")
    return (whole_number(match[1]) or 0) + float(f"0.{match[2] or 0}")


def whole_numbers(texts: Iterable[str]) -> dict[str, int | InputError | None]:
    """Each distinct value of one column. Its other values tell whether "1.000" is 1 or 1000."""
    distinct = set(texts)
    filled = [text.strip() for text in distinct if not is_blank(text)]
    three_places = all(text.endswith((".000", ",000")) for text in filled)
    undecided = all(_THOUSAND_OR_ONE.fullmatch(text) for text in filled)
    numbers: dict[str, int | InputError | None] = {}
    for text in distinct:
        try:
            if _THOUSAND_OR_ONE.fullmatch(text.strip()) and undecided:
                raise InputError(f"{text!r} could be thousands or decimals; save plain digits")
            decimals = three_places and _THOUSAND_OR_ONE.fullmatch(text.strip())
            numbers[text] = whole_number(text.strip()[:-4] if decimals else text)
        except InputError as error:
            numbers[text] = error
    return numbers


def flag(text: str) -> bool | None:
    if is_blank(text):
        return None
    word = re.sub(r"[.,]0+$", "", text.strip().lower())
    if word not in _FLAGS:
        raise InputError(f"{text[:40]!r} is neither 0 nor 1")
    return _FLAGS[word]


def label(text: str) -> str | None:
    """A name or slot, without the ".0" that a spreadsheet adds to one made of digits."""
    text = _tidy(text)
    if re.fullmatch(r"\d(\.\d+)?[Ee]\+0?[0-3]", text) and float(text).is_integer():
        return str(int(float(text)))
    return None if is_blank(text) else re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def labels(texts: Iterable[str]) -> dict[str, str | None]:
    """Each distinct value of one column. Beside "1.1", a "1.0" is a name and keeps its zero."""
    names = {text: _tidy(text) for text in set(texts)}
    dotted = any(re.fullmatch(r"\d+(\.\d*[1-9]\d*|(\.\d+){2,})", text) for text in names.values())
    return {text: name if dotted and "." in name else label(name) for text, name in names.items()}


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def keywords(text: str) -> str:
    """A state or an outcome, in lower case and without punctuation."""
    return " ".join(re.findall(r"[^\W_]+", _tidy(text[:200]).lower()))


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """Whether a column puts the day or the month first, if any of its values proves it."""
    orders: set[DateOrder] = set()
    for text in texts:
        if match := _DAY_AND_MONTH.match(text.strip()):
            first, second = int(match[1]), int(match[3])
            if 12 < first <= 31 and second <= 12:
                orders.add("dmy")
            elif 12 < second <= 31 and first <= 12:
                orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def moment(text: str, order: DateOrder | None, zones: Zones) -> datetime | None:
    """A date or time, with no zone unless it gives one. Never guesses day and month."""
    return _parse(text, order, zones)


def _zone(zones: Zones | None, name: str | None, offset: int | None) -> tzinfo | None:
    if zones is None or (name is None and offset is None):
        return None
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if (zone := zones.named(name or "")) is None:
        raise InputError(f"the time zone {name} is not known; write it as +02:00")
    return zone


@lru_cache(maxsize=4096)
def _parse(text: str, order: DateOrder | None, zones: Zones | None) -> datetime | None:
    text = text.strip().lstrip("'")
    if is_blank(text):
        return None
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        days = timedelta(days=float(text.replace(",", ".")))
        return (_EXCEL_EPOCH + days).replace(tzinfo=None)
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    spelled = re.sub(r"(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3", text[:80])
    if match := _DAY_AND_MONTH.match(text):
        order = date_order([text]) or order or ("dmy" if match[2] == "." else None)
        if order is None and int(match[1]) != int(match[3]):
            raise InputError(
                f"{text!r} could have the day or the month first; "
                "write YYYY-MM-DD, or give --date-order"
            )
        spelled = f"{match[1]}/{match[3]}/{match[4]}{text[match.end() :]}"
    # People mean east by UTC+2, which dateutil reads as POSIX does: west.
    spelled = _NAME_AFTER_OFFSET.sub(r"\1", _NAME_BEFORE_OFFSET.sub(r"\1", spelled[:120]))
    dayfirst = bool(match) and order == "dmy"
    try:
        # Two defaults expose a value that leaves out its year, month or day.
        found, again = (
            parser.parse(spelled, dayfirst=dayfirst, default=default, tzinfos=partial(_zone, zones))
            for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
        )
        if found != again or not 1990 <= found.year < 2200:
            raise ValueError(text)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{text[:40]!r} is not a date") from error
    return cast(datetime, found)


def day(text: str, order: DateOrder | None) -> date | None:
    """The calendar date as it is written."""
    found = _parse(text, order, None)
    return None if found is None else found.date()


def check_slot(slot: str | None) -> None:
    """A spreadsheet turns a slot such as 1-4 into the first of April."""
    if slot and _SLOT_AS_DATE.fullmatch(slot):
        raise InputError(f"slot {slot!r} was turned into a date by a spreadsheet")
