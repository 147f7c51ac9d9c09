"""Fitted decision trees as plain numbers, which can be stored and need only NumPy to vote."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from healthcheck.numeric import Floats, Indices

# A row goes to the first child if its `column` is at most `limit`. A leaf is its own two children,
# and its `limit` is its vote.
_NODE = np.dtype([("column", "<i2"), ("limit", "<f8"), ("children", "<i4", 2)])
# Few enough rows to stay in the processor's cache, and how far they go before the finished leave.
_ROWS_AT_ONCE, _STEPS_AT_ONCE = 500, 4


@dataclass(frozen=True)
class Trees:
    nodes: bytes
    roots: tuple[int, ...]

    @classmethod
    def of(cls, forests: Iterable[Any]) -> Self:
        """From scikit-learn forests that were fitted on the labels 0 and 1, with no blanks."""
        tables, roots = [], [0]
        for tree in (member.tree_ for forest in forests for member in forest.estimators_):
            leaf, own = tree.children_left < 0, np.arange(tree.node_count)
            children = np.column_stack([tree.children_left, tree.children_right])
            table = np.empty(tree.node_count, _NODE)
            table["column"] = np.where(leaf, 0, tree.feature)
            table["limit"] = np.where(leaf, tree.value[:, 0, 1], tree.threshold)
            table["children"] = roots[-1] + np.where(leaf[:, None], own[:, None], children)
            tables.append(table)
            roots.append(roots[-1] + tree.node_count)
        return cls(np.concatenate(tables).tobytes(), tuple(roots[:-1]))

    def vote(self, rows: Floats) -> Floats:
        """The mean of the trees' probabilities of the label 1."""
        table = np.frombuffer(self.nodes, _NODE)
        column, limit = table["column"].astype(np.intp), table["limit"].copy()
        children = table["children"].astype(np.intp).ravel()

        def leaves(batch: Floats) -> Indices:
            cells, reached = batch.ravel(), np.tile(self.roots, len(batch))
            going, node = np.arange(len(reached)), reached
            start = going // len(self.roots) * batch.shape[1]
            while len(going):
                for _ in range(_STEPS_AT_ONCE):
                    above = cells.take(start + column.take(node)) > limit.take(node)
                    node = children.take(2 * node + above)
                reached[going] = node
                inner = np.flatnonzero(children.take(2 * node) != node)
                going, node, start = going[inner], node[inner], start[inner]
            return reached.reshape(len(batch), -1)

        batches = (rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE))
        return np.concatenate([np.empty(0), *(limit[leaves(b)].mean(axis=1) for b in batches)])
