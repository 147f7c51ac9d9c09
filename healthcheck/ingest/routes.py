"""The command that reaches each host's agent."""

import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from collectors import agent
from collectors.transport import Route
from healthcheck.config.arrays import ArraySettings

_SSH_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "ConnectTimeout=15",
    "ServerAliveInterval=15",
    "ForwardAgent=no",
    "ClearAllForwardings=yes",
    "Compression=yes",
    "LogLevel=ERROR",
)


def agent_source() -> str:
    return Path(agent.__file__).read_text(encoding="utf-8")


def agent_options(array: ArraySettings) -> dict[str, Any]:
    """What the agent must know of an array, as in /etc/healthcheck-agent.json."""
    options = array.model_dump(mode="json", include=set(agent.DEFAULTS), exclude_none=True)
    return {"array": array.name, **options}


def route(array: ArraySettings, host: str, wake: Sequence[str] = ()) -> Route:
    """`wake` are the addresses to read even if they are asleep."""
    if array.agent:
        command, stdin = [array.agent], json.dumps({"wake": list(wake)})
    else:
        python = sys.executable if array.transport == "local" else array.python
        options = json.dumps(agent_options(array) | {"host": host, "wake": list(wake)})
        command, stdin = [python, "-I", "-", "--options", options], agent_source()
    if array.sudo or (array.sudo is None and array.agent):
        command = ["sudo", "-n", *command]
    if array.transport == "ssh":
        command = [*_ssh(array), "--", host, shlex.join(command)]
    return Route(command, stdin.encode(), array.host_timeout)


def _ssh(array: ArraySettings) -> list[str]:
    command = ["ssh", "-T", *(word for option in _SSH_OPTIONS for word in ("-o", option))]
    for flag, value in (
        ("-F", array.ssh_config),
        ("-i", array.identity_file),
        ("-l", array.user),
        ("-p", array.port),
        ("-J", array.jump),
    ):
        if value is not None:
            command += [flag, str(value.expanduser() if isinstance(value, Path) else value)]
    if array.identity_file:
        command += ["-o", "IdentitiesOnly=yes"]
    if array.known_hosts:
        command += ["-o", f'UserKnownHostsFile="{array.known_hosts}"']
    return command
