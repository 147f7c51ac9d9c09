"""Inserting many rows at once, given as columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from healthcheck.store.database import Store

Columns = Mapping[str, Sequence[Any]]
_ROWS_PER_STATEMENT = 250


def insert(store: Store, table: str, columns: Columns, **shared: int) -> None:
    """Insert or replace the rows. Each of them also has the `shared` values.

    Binding is most of the cost, so a statement holds many rows, and binds a constant once.
    """
    fixed: dict[str, object] = dict(shared)
    bound = {}
    for name, column in columns.items():
        if _is_constant(column):
            fixed[name] = column[0]
        else:
            bound[name] = column
    width = len(bound)
    values: list[Any] = [None] * sum(map(len, bound.values()))
    for position, column in enumerate(bound.values()):
        values[position::width] = column
    constants = list(fixed.values())
    marks = f"({', '.join([*(f'?{n + 1}' for n in range(len(fixed))), *'?' * width])})"
    head = f"INSERT OR REPLACE INTO {table} ({', '.join([*fixed, *bound])}) VALUES "
    step = _ROWS_PER_STATEMENT * width
    whole = len(values) - len(values) % step
    for rows, starts in (
        (_ROWS_PER_STATEMENT, range(0, whole, step)),
        (1, range(whole, len(values), width)),
    ):
        if starts:
            batches = (constants + values[n : n + rows * width] for n in starts)
            store.conn.executemany(head + ", ".join([marks] * rows), batches)


def _is_constant(column: Sequence[Any]) -> bool:
    if len(column) < _ROWS_PER_STATEMENT or column[0] != column[-1]:
        return False
    return column.count(column[0]) == len(column)
