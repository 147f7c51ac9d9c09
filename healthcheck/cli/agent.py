import json

import click

from collectors.errors import HealthcheckError
from healthcheck.home import Home


@click.command("agent")
@click.option(
    "--options",
    "array",
    metavar="ARRAY",
    help="Print this array's /etc/healthcheck-agent.json instead.",
)
@click.pass_obj
def command(home: Home, array: str | None) -> None:
    """Print the agent, so that you can install it on a storage host.

    The agent is one file. It needs Python 3.6 or later, and smartctl.
    """
    from healthcheck.ingest.routes import agent_options, agent_source

    if array is None:
        click.echo(agent_source(), nl=False)
    elif array in home.settings.fleet:
        click.echo(json.dumps(agent_options(home.settings.fleet[array]), indent=2))
    else:
        raise HealthcheckError(f"there is no array {array!r} in {home.config_file}")
