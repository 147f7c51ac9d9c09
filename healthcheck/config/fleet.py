"""Mistakes that show only when the arrays are expanded and seen together."""

import re
from collections.abc import Iterator, Sequence

from collectors.records import HOST_NAME
from healthcheck.config.arrays import URL, ArrayDefaults, ArraySettings

_HOST = re.compile(HOST_NAME)
# One mistake in an entry with a range is repeated for each of its arrays.
_MOST_NAMED = 10
# For each way of reaching a host, the first array that uses it.
_Owners = dict[tuple[object, ...], str]


def check_fleet(entries: Sequence[ArraySettings], defaults: ArrayDefaults) -> None:
    problems = list(_problems([array for entry in entries for array in entry.each(defaults)]))
    if len(problems) > _MOST_NAMED:
        problems[_MOST_NAMED:] = [f"and {len(problems) - _MOST_NAMED:,} more"]
    if problems:
        raise ValueError("; ".join(problems))


def _problems(arrays: Sequence[ArraySettings]) -> Iterator[str]:
    names: set[str] = set()
    owners: _Owners = {}
    for array in arrays:
        if array.name in names:
            yield f"{array.name!r} is named twice"
        names.add(array.name)
        if array.distance:
            yield from _remote_problems(array, owners)
        elif array.transport == "ssh":
            yield from _ssh_problems(array, owners)
        elif array.transport == "local":
            addresses = filter(URL.fullmatch, array.hosts)
            yield from (f"{address!r} is not a host name" for address in addresses)


def _ssh_problems(array: ArraySettings, owners: _Owners) -> Iterator[str]:
    login = (array.user, array.port, array.jump, array.ssh_config)
    agent = (array.agent, array.smartctl, array.sysfs, array.exclude)
    for host in array.hosts:
        if not _HOST.fullmatch(host):
            yield f"{array.name!r} needs `hosts`: {host!r} is not a host name"
        elif (owner := owners.setdefault((host, login, agent), array.name)) != array.name:
            yield f"host {host!r} is in both {owner!r} and {array.name!r}"


def _remote_problems(array: ArraySettings, owners: _Owners) -> Iterator[str]:
    redfish = array.transport == "redfish"
    if redfish and not (array.user and array.password_file):
        yield f"{array.name!r} needs `user` and `password_file`"
    for host in array.hosts:
        if not (parts := URL.fullmatch(host)) or (redfish and parts[3]):
            yield f"{array.name!r} needs `hosts` such as 'https://name:port'"
        elif host.startswith("http:") and array.password_file:
            yield f"{host!r} must be https, since it is sent a password"
        elif (owner := owners.setdefault((host, array.selector), array.name)) != array.name:
            advice = "" if redfish else "; give each its own `selector`"
            yield f"host {host!r} is in both {owner!r} and {array.name!r}{advice}"
