"""Settings for the arrays, and for how they are reached."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from collectors.records import HOST_NAME
from healthcheck.config.section import Section

_RANGE = re.compile(r"\[(\d{1,6})-(\d{1,6})\]")
_MAX_NAMES = 10_000
URL = re.compile(r"https?://(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", re.ASCII)
_HOST_OR_URL = re.compile(f"{HOST_NAME}|{URL.pattern}", re.ASCII)
# How far each source is from the disks. The agent, which runs smartctl itself, is at 0.
_DISTANCES = {"prometheus": 1, "redfish": 2}
_DEVICE = re.compile(r"/\S+( -d [\w,+/:]+)?")


def expand(pattern: str) -> list[str]:
    """The names in a pattern: "a[08-10]" is a08, a09 and a10."""
    match = _RANGE.search(pattern)
    if match is None:
        return [pattern]
    numbers, tails = range(int(match[1]), int(match[2]) + 1), expand(pattern[match.end() :])
    if not 0 < len(numbers) * len(tails) <= _MAX_NAMES:
        raise ValueError(f"{match[0]} must count upwards, to at most {_MAX_NAMES:,} names")
    head, width = pattern[: match.start()], len(match[1])
    return [f"{head}{number:0{width}}{tail}" for number in numbers for tail in tails]


def address(host: str) -> str:
    """One spelling of a server's address. A bare name means HTTPS."""
    url = host if "://" in host else f"https://{host}"
    return re.sub(r"(/redfish(/v1)?|/api/v1|/graph)?/*$", "", url, count=1)


def _each(form: re.Pattern[str], what: str) -> AfterValidator:
    def check(pattern: str) -> str:
        if re.search("://[^/]*@", pattern):
            raise ValueError("an address must hold no password; use `user` and `password_file`")
        if not all(map(form.fullmatch, expand(pattern.replace("{name}", "x")))):
            raise ValueError(f"{pattern!r} is not {what}")
        return pattern

    return AfterValidator(check)


_Word = Annotated[str, Field(pattern=r"^[^\s-]\S*$")]
_Name = Annotated[str, _each(re.compile(r"\S[^\x00-\x1f]{0,99}"), "a name of 1 to 100 characters")]


class ArrayDefaults(Section):
    transport: Literal["ssh", "local", "redfish", "prometheus", "push"] = Field(
        "ssh",
        description="How the array is read: ssh, local, redfish, prometheus or push. A push array "
        "is never polled. Its data arrives by HTTPS, or in capture or CSV files that you import.",
    )
    hosts: tuple[Annotated[str, _each(_HOST_OR_URL, "a host name or an address")], ...] = Field(
        (),
        description="The hosts that see the array's disks. You can use ranges such as 'node[1-4]', "
        "and '{name}' for the array's name. For redfish and prometheus, give addresses such as "
        "'https://bmc-01'. Default: the array's name, or localhost for local.",
    )
    site: str | None = Field(
        None, description="The array's site. The work list is grouped by site."
    )
    user: _Word | None = Field(
        None, description="The user for SSH, Redfish or Prometheus. Default: ssh's own default."
    )
    password_file: Path | None = Field(
        None,
        description="A file with that user's Redfish or Prometheus password. If no user is set, "
        "the file contains a bearer token for Prometheus.",
    )
    ca_file: Path | None = Field(
        None,
        description="The certificates to trust for Redfish or Prometheus. Default: the system's.",
    )
    selector: str = Field(
        "",
        description="Label matchers that select the array's series in Prometheus, such as "
        "'instance=~\"{name}-.*\"'. Default: all series.",
    )
    port: int | None = Field(None, ge=1, le=65535, description="The SSH port.")
    identity_file: Path | None = Field(None, description="The SSH private key.")
    known_hosts: Path | None = Field(
        None, description="The SSH known_hosts file. An unknown or changed key is always refused."
    )
    jump: _Word | None = Field(
        None, description="Bastions, as for ssh -J. The same key and known_hosts are used for them."
    )
    ssh_config: Path | None = Field(None, description="An ssh_config file to use, as for ssh -F.")
    agent: str | None = Field(
        None,
        description="The path of the installed agent on the hosts. If this is not set, the agent "
        "is sent with each poll.",
    )
    sudo: bool | None = Field(
        None, description="Run the agent through sudo. Default: only if `agent` is set."
    )
    python: str = Field(
        "python3",
        description="The Python, 3.6 or later, that runs the agent if it is not installed.",
    )
    smartctl: str = Field("smartctl", description="The path of smartctl on the hosts.")
    sysfs: str = Field(
        "/sys",
        description="The path of sysfs on the hosts. proc, dev and run must be in the same folder.",
    )
    state: str | None = Field(
        None,
        description="The folder in which the agent keeps its locks, and counts how often it has "
        "left each disk asleep. Default: the agent creates one.",
    )
    devices: tuple[Annotated[str, _each(_DEVICE, "like '/dev/sg0 -d cciss,[0-23]'")], ...] = Field(
        (), description="Disks that the scan does not find, such as '/dev/sg0 -d cciss,[0-23]'."
    )
    exclude: tuple[str, ...] = Field((), description="Devices not to read, such as '/dev/sdz*'.")
    parallel_disks: int = Field(
        32, ge=1, le=128, description="How many disks of a host are read at once."
    )
    disk_timeout: int = Field(
        45, ge=1, description="Seconds allowed for one run of smartctl, or one HTTP request."
    )
    host_timeout: int = Field(1800, ge=1, description="Seconds allowed for polling one host.")
    max_skips: int = Field(
        3, ge=0, description="How many polls in a row may skip a sleeping disk before one wakes it."
    )


class _Named(Section):
    name: _Name = Field(
        description="The array's name. A range such as 'ams-[01-40]' defines many arrays."
    )


class ArraySettings(ArrayDefaults, _Named):
    @property
    def distance(self) -> int:
        """Of the sources that see a disk, the nearest gives its readings and its place."""
        return _DISTANCES.get(self.transport, 0)

    def each(self, defaults: ArrayDefaults) -> list["ArraySettings"]:
        """The arrays that this entry stands for, with every default and range filled in."""
        own = {key: getattr(self, key) for key in self.model_fields_set}
        merged = self.model_copy(update=dict(defaults) | own)
        hosts = merged.hosts or ("localhost" if merged.transport == "local" else "{name}",)
        devices = tuple(device for pattern in merged.devices for device in expand(pattern))
        arrays = []
        for name in expand(self.name):
            named = (host for pattern in hosts for host in expand(pattern.replace("{name}", name)))
            if merged.distance:
                named = (address(host) for host in named)
            update = {"name": name, "hosts": tuple(dict.fromkeys(named)), "devices": devices}
            update["selector"] = merged.selector.replace("{name}", name)
            arrays.append(merged.model_copy(update=update))
        return arrays


class CollectSettings(Section):
    parallel_hosts: int = Field(16, ge=1, le=256, description="How many hosts are polled at once.")
