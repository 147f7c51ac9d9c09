import click

from healthcheck.cli.common.output import say, warn
from healthcheck.home import Home


@click.command("serve")
@click.option("--host", help="The address to listen on. Default: web.host, or 127.0.0.1.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port to listen on. Default: web.port, or 8080.",
)
@click.option(
    "--no-schedule", is_flag=True, help="Run no jobs and send no mail. Use this with `jobs --run`."
)
@click.pass_obj
def command(home: Home, host: str | None, port: int | None, no_schedule: bool) -> None:
    """Run the dashboard, the API and the schedule."""
    from healthcheck.web.server import serve

    web = home.settings.web
    host = host or web.host
    if host not in ("127.0.0.1", "::1", "localhost") and not web.proxies:
        warn(f"Listening on {host} without TLS. Put a proxy in front, and set web.proxies.")
    serve(home, host, web.port if port is None else port, not no_schedule, say)
