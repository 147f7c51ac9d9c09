"""The `healthcheck` command. Each module beside this one that has a `command` is a verb."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from collectors.errors import HealthcheckError
from healthcheck import __version__
from healthcheck.home import Home
from healthcheck.process import prepare_process
from healthcheck.store.database import LostDatabaseError
from healthcheck.unloaded import do_without

_NOT_VERBS = {"main", "common"}
# Tells the program from a call inside another, such as a test, whose modules must be left alone.
_OWN_PROCESS = object()


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules([str(Path(__file__).parent)])
        return sorted(m.name.rstrip("_") for m in modules if m.name not in _NOT_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = cmd_name + "_" * (cmd_name == "import")
        command: click.Command = importlib.import_module(f"healthcheck.cli.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LostDatabaseError as error:
            from healthcheck.service.runner import report_stop

            report_stop(ctx.obj, "a command cannot run", error)
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this") from error
        except HealthcheckError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error


def _default_home() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data) / "healthcheck"


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--home",
    envvar="HEALTHCHECK_HOME",
    default=_default_home,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder with the settings, database and reports. Default: HEALTHCHECK_HOME, "
    "or ~/.local/share/healthcheck.",
)
@click.version_option(__version__, prog_name="healthcheck")
@click.pass_context
def healthcheck(ctx: click.Context, home: Path) -> None:
    """Which disks to replace, why, where each is and whether it is safe to pull.

    Exit status: 0 success, 1 failure, 2 bad usage, 3 partial (something was skipped, and named).
    """
    if ctx.obj is _OWN_PROCESS and ctx.invoked_subcommand == "import":
        # Arrow and sqlite-utils load it if they can, which takes as long as a day's file does.
        do_without("pandas")
    ctx.obj = Home(home.absolute())


def main() -> None:
    # A drive's name must not stop a command in a terminal that cannot show it.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    prepare_process()
    healthcheck(prog_name="healthcheck", obj=_OWN_PROCESS)
