"""A centre in this process, which calls the command as a user does."""

import json
import re
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from click.testing import CliRunner, Result

from collectors import transport
from healthcheck.cli.main import healthcheck
from lab.errors import LabError

_HOST_COMMAND = re.compile(r"(?m)^ +(sudo .*)")


@dataclass(slots=True)
class Centre:
    """`capture` is what the agent printed for the latest poll, and `said` the latest `check`."""

    home: Path
    capture: bytes = b""
    said: str = ""

    def configure(self, **array: Any) -> None:
        """Write a healthcheck.toml with the one array `lab`."""
        lines = [f"{key} = {json.dumps(value)}" for key, value in {"name": "lab", **array}.items()]
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "healthcheck.toml").write_text("\n".join(["[[arrays]]", *lines, ""]))

    def command(self, *words: str, actor: str = "ana") -> Result:
        reply = transport.reply

        def overheard(*arguments: Any) -> Generator[bytes, None, None]:
            self.capture = b""
            for chunk in reply(*arguments):
                self.capture += chunk
                yield chunk

        with patch.object(transport, "reply", overheard):
            return CliRunner().invoke(
                healthcheck,
                ["--home", str(self.home), *words],
                env={"SUDO_USER": actor},
                catch_exceptions=False,
            )

    def check(self, serial: str, actor: str, *options: str) -> tuple[str, str]:
        """The answer and its reason. The exit status decides what is `safe`, as in a script."""
        result = self.command("check", serial, *options, actor=actor)
        self.said = result.stdout
        facts = dict(re.findall(r"(?m)^(Safety|Why):? +(.*)", result.stdout))
        if "Safety" not in facts or (facts["Safety"] == "safe") != (result.exit_code == 0):
            raise LabError(f"`check {serial}` exited {result.exit_code} with:\n{result.output}")
        return facts["Safety"], facts["Why"]

    def printed_commands(self) -> tuple[list[str], list[str]]:
        """The host's commands in the latest check's steps: before the pull, and after it."""
        before, _, after = self.said.partition("Pull it.")
        return _HOST_COMMAND.findall(before), _HOST_COMMAND.findall(after)

    def failed(self) -> list[str]:
        disks = json.loads(self.command("disks", "--json").stdout)
        return sorted(disk["serial"] for disk in disks if disk["state"] == "failed")
