import click

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.cli.common.output import say, table, warn
from healthcheck.home import Home
from healthcheck.store import tokens


@click.group("token")
def command() -> None:
    """Manage tokens for the API, the metrics and pushing agents."""


@command.command("create")
@click.argument("name")
@click.option(
    "--role", type=click.Choice(["viewer", "operator"]), help="What it may do. Default: viewer."
)
@click.option("--array", help="Make an agent's token, which can only push this array's captures.")
@click.option(
    "--days", type=click.IntRange(1, 36_500), help="Days until it expires. Default: never."
)
@click.pass_obj
def create(home: Home, name: str, role: str | None, array: str | None, days: int | None) -> None:
    """Create a token and print it. It cannot be shown again."""
    from healthcheck.service.accounts import create_token

    if role and array is not None:
        raise click.UsageError("give --role or --array, not both")
    if array is not None and array not in home.settings.fleet:
        raise HealthcheckError(
            f'there is no array {array!r} in {home.config_file}; add it with transport = "push"'
        )
    with home.write() as store:
        say(create_token(store, name, "agent" if array else role or "viewer", array, days))
    warn("Keep it safe: only its hash is stored, so it cannot be shown again.")


@command.command("revoke")
@click.argument("name")
@click.pass_obj
def revoke(home: Home, name: str) -> None:
    """Revoke a token, with immediate effect."""
    with home.write() as store:
        if not tokens.remove(store, name):
            raise HealthcheckError(f"there is no token {name!r}; `healthcheck token list` has them")
    say(f"Revoked {name}.")


@command.command("list")
@click.pass_obj
def list_tokens(home: Home) -> None:
    """List the tokens, without their secrets."""
    with home.read() as store:
        found = tokens.every(store)
    table(
        ("name", "role", "array", "created", "expires"),
        (
            (
                token.name,
                token.role,
                token.array,
                clock.stamp(token.created_at),
                token.expires_at and clock.stamp(token.expires_at),
            )
            for token in found
        ),
    )
