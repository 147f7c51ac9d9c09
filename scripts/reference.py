"""Rewrites the generated pages: docs/commands.md, configuration.md and templates.md."""

from collections.abc import Iterator
from pathlib import Path

import click

from healthcheck.cli.main import healthcheck
from healthcheck.config.describe import reference
from healthcheck.templating import reference as templates
from healthcheck.web.catalogue import CATALOGUE

_INTRODUCTION = """# Commands

This page has the `--help` text of every command. [Words](words.md) defines the terms that it uses.
Results go to standard output. Progress and problems go to standard error.

For shell completion, add this line to `~/.bashrc`. For zsh, change `bash_source` to `zsh_source`
and add it to `~/.zshrc`.

```sh
eval "$(_HEALTHCHECK_COMPLETE=bash_source healthcheck)"
```
"""


def _sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    width = {"terminal_width": 96, "max_content_width": 96}
    context = click.Context(command, parent, name, **width, **command.context_settings)
    yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for verb in command.list_commands(context):
            yield from _sections(command.get_command(context, verb), verb, context)


def commands() -> str:
    return "\n".join([_INTRODUCTION, *_sections(healthcheck, "healthcheck", None)])


if __name__ == "__main__":
    docs = Path(__file__).parents[1] / "docs"
    (docs / "commands.md").write_text(commands(), encoding="utf-8")
    (docs / "configuration.md").write_text(reference(), encoding="utf-8")
    (docs / "templates.md").write_text(templates.reference(CATALOGUE), encoding="utf-8")
