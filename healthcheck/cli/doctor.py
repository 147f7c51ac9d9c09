import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import click

from collectors.errors import HealthcheckError
from healthcheck.cli.common.output import say
from healthcheck.diagnosis import Diagnosis
from healthcheck.home import Home
from healthcheck.words import count


@dataclass(frozen=True, slots=True)
class Checkup:
    """If `run` raises a HealthcheckError, that counts as a failure."""

    name: str
    run: Callable[[Home], Iterator[Diagnosis]]
    needs_settings: bool = True


def _configuration(home: Home) -> Iterator[Diagnosis]:
    arrays = home.settings.fleet
    if not home.config_file.exists():
        yield "note", f"there is no {home.config_file}; `healthcheck init` writes one"
    else:
        yield "ok", f"{home.config_file} is valid, with {count(len(arrays), 'array')}"


def _database(home: Home) -> Iterator[Diagnosis]:
    from healthcheck.store import conflicts, integrity

    folder = next(path for path in (home.path, *home.path.parents) if path.exists())
    for path in (folder, home.database):
        if path.exists() and not os.access(path, os.W_OK):
            yield "FAIL", f"{path} cannot be written by this user"
    home.require_database()
    if not home.database.exists():
        yield "ok", f"{home.database} will be made by the first `collect` or `import`"
        return
    with home.read() as store:
        if damage := integrity.damage(store):
            yield "FAIL", f"{home.database} is corrupt ({damage}); run `healthcheck restore`"
            return
        yield "ok", f"{home.database} is sound"
        yield from (("note", sentence) for sentence in conflicts.sentences(store))


def _hosts(home: Home) -> Iterator[Diagnosis]:
    from collectors.remote import RemoteReply
    from healthcheck.ingest.checkup import describe
    from healthcheck.ingest.examine import examine
    from healthcheck.ingest.polling import choose, fetch_all
    from healthcheck.ingest.transports import Call

    arrays = choose(home.settings, ())
    if not arrays:
        yield "note", "there is no array to poll"
    calls = [Call(array, host) for array in arrays.values() for host in array.hosts]
    for (array, host, *_), reply in fetch_all(calls, home.settings.collect.parallel_hosts):
        where = host if host == array.name else f"{array.name}: {host}"
        results = describe(array, reply) if isinstance(reply, RemoteReply) else examine(reply)
        yield from ((status, f"{where}: {text}") for status, text in results)


def _channel(name: str, send_test: bool, home: Home) -> Iterator[Diagnosis]:
    from healthcheck.notify import checkup

    checks = {
        "mail": checkup.check_mail,
        "chat": checkup.check_chat,
        "webhook": checkup.check_webhooks,
    }
    return checks[name](home, send_test)


def _templates(home: Home) -> Iterator[Diagnosis]:
    if home.settings.report.templates is None:
        return iter(())
    from healthcheck.templating.inspection import inspect_templates
    from healthcheck.web.catalogue import CATALOGUE

    return inspect_templates(home.settings.report, CATALOGUE)


def _pdf(home: Home) -> Iterator[Diagnosis]:
    try:
        from weasyprint import HTML

        HTML(string="<p>test").write_pdf()
    except (ImportError, OSError) as error:
        packages = "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core"
        yield "FAIL", f"{str(error)[:200]}; on Debian, install {packages}"
    else:
        yield "ok", "WeasyPrint can write a page"


def _checkups(*, send_test: bool = False) -> list[Checkup]:
    channels = ("mail", "chat", "webhook")
    return [
        Checkup("configuration", _configuration),
        Checkup("database", _database, needs_settings=False),
        Checkup("hosts", _hosts),
        *(Checkup(name, partial(_channel, name, send_test)) for name in channels),
        Checkup("templates", _templates),
        Checkup("pdf", _pdf, needs_settings=False),
    ]


@click.command("doctor")
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice([check.name for check in _checkups()]),
    help="Leave out this check. May be repeated.",
)
@click.option(
    "--send-test",
    "--send-test-mail",
    is_flag=True,
    help="Send a test message to every mail recipient, chat and webhook.",
)
@click.pass_obj
def command(home: Home, skip: tuple[str, ...], send_test: bool) -> None:
    """Test the configuration, database, hosts, mail and templates.

    It polls each host, but stores nothing. The exit status is 1 if any check fails.
    """
    from healthcheck.config.settings import ConfigError

    failed, configured = False, True
    for check in _checkups(send_test=send_test):
        if check.name in skip or (check.needs_settings and not configured):
            continue
        try:
            for status, text in check.run(home):
                failed |= status == "FAIL"
                say(f"{status:4}  {check.name}: {text}")
        except HealthcheckError as error:
            failed = True
            if isinstance(error, ConfigError):
                configured = False
            say(f"FAIL  {check.name}: {error}")
    if failed:
        raise click.exceptions.Exit(1)
