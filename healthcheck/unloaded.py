"""Keeps a library out of a process that has no use for it."""

import sys


class _Absent:
    def __init__(self, name: str) -> None:
        self.name = name

    def find_spec(self, fullname: str, *_: object, **__: object) -> None:
        if fullname == self.name:
            raise ModuleNotFoundError(f"{fullname} is kept out of this process", name=fullname)


def do_without(name: str) -> None:
    """From now on, a library that would load this one if it could finds it not installed."""
    sys.meta_path.insert(0, _Absent(name))
