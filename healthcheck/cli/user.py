import sys
from dataclasses import replace

import click

from healthcheck.cli.common.output import say, table
from healthcheck.home import Home
from healthcheck.store import users

_ROLE = click.Choice(["viewer", "operator"])


def _read_password() -> str:
    """Never from an argument, which every user of the host could see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline(4096).rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


@click.group("user")
def command() -> None:
    """Manage who can sign in to the dashboard.

    A viewer can read every page. An operator can also check and swap disks, poll arrays, and record
    disks as deferred, replaced or failed.
    """


@command.command("add")
@click.argument("name")
@click.option("--role", type=_ROLE, default="viewer", show_default=True, help="What they may do.")
@click.pass_obj
def add(home: Home, name: str, role: str) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from healthcheck.service.accounts import add_user

    password = _read_password()
    with home.write() as store:
        add_user(store, name, role, password)
    say(f"Added {name} as {role}.")


@command.command("password")
@click.argument("name")
@click.pass_obj
def change_password(home: Home, name: str) -> None:
    """Set a user's password, and sign them out."""
    from healthcheck.service.accounts import set_password

    password = _read_password()
    with home.write() as store:
        set_password(store, name, password)
    say(f"Changed the password of {name}.")


@command.command("role")
@click.argument("name")
@click.argument("role", type=_ROLE)
@click.pass_obj
def change_role(home: Home, name: str, role: str) -> None:
    """Change a user's role, and sign them out."""
    from healthcheck.service.accounts import existing_user

    with home.write() as store:
        users.change(store, replace(existing_user(store, name), role=role))
    say(f"{name} is now {role}.")


@command.command("remove")
@click.argument("name")
@click.pass_obj
def remove(home: Home, name: str) -> None:
    """Remove a user, and sign them out. Their entries are kept."""
    from healthcheck.service.accounts import existing_user

    with home.write() as store:
        users.remove(store, existing_user(store, name).name)
    say(f"Removed {name}.")


@command.command("list")
@click.pass_obj
def list_users(home: Home) -> None:
    """List the users and their roles."""
    with home.read() as store:
        table(("name", "role"), ((user.name, user.role) for user in users.everyone(store)))
