"""Disks that a controller passes on to the host one by one, each as a RAID 0 volume of its own."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from collectors.layers.members import Survey
from collectors.records import OUT_OF_USE, Group


def lone_volumes(surveys: Iterable[Survey]) -> Iterator[tuple[str, tuple[str, str]]]:
    """The WWN of each such volume, with the layer and the name of its drive."""
    for found in surveys:
        for group in found.groups or ():
            if group.volume and group.is_one_disk:
                yield group.volume.lower(), (found.name, group.seated[0].name)


def mark_passed_on(found: Survey, traced: Collection[int], before: Sequence[Group]) -> Survey:
    """`traced` are the disks whose volumes are among the host's devices."""
    were = {group.seated[0].disk_id for group in before if group.passed_on}

    def marked(group: Group) -> Group:
        if not (group.is_one_disk and found.layer and found.layer.controller):
            return group
        [seat] = group.seated
        # The volume of a drive that has died is gone from the host.
        died = seat.state in OUT_OF_USE and seat.disk_id in were
        return replace(group, lone=True, passed_on=died or seat.disk_id in traced)

    return replace(found, groups=found.groups and list(map(marked, found.groups)))
