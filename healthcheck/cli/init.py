import os
from functools import partial

import click

from healthcheck.cli.common.output import say
from healthcheck.home import Home


@click.command("init")
@click.option(
    "--afresh", is_flag=True, help="Replace a lost database with an empty one. Backups are kept."
)
@click.pass_obj
def command(home: Home, afresh: bool) -> None:
    """Write a commented healthcheck.toml, unless one already exists."""
    from healthcheck.config.describe import commented_file

    if afresh:
        home.start_afresh()
        say(f"Began an empty {home.database}. Earlier backups and reports were left as they are.")
    text = commented_file()
    home.path.mkdir(parents=True, exist_ok=True, mode=0o750)
    try:
        opener = partial(os.open, mode=0o640)
        with open(home.config_file, "x", encoding="utf-8", opener=opener) as file:
            file.write(text)
    except FileExistsError:
        say(f"{home.config_file} already exists, and was left as it is.")
    else:
        say(f"Wrote {home.config_file}. Add your arrays to it, then run `healthcheck doctor`.")
