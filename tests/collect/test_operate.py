"""Configuration, `init`, `doctor` and `agent`."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from collectors import agent
from healthcheck.config.arrays import ArrayDefaults
from healthcheck.config.describe import reference
from healthcheck.config.settings import ConfigError, Settings, load
from tests.collect.samples import sas
from tests.collect.standin import configure


def settings_of(home, text):
    configure(home, more=text)
    return load(home.config_file)


def test_eighty_arrays_take_a_few_lines(home):
    settings = settings_of(
        home,
        '[array_defaults]\nuser = "hc"\nsite = "Oslo"\n'
        '[[arrays]]\nname = "a[01-79]"\nhosts = ["{name}-[1-2]"]\n'
        '[[arrays]]\nname = "far"\ntransport = "push"\nsite = "Bergen"\n',
    )
    assert len(settings.array_sites) == 80
    assert (settings.array_sites["a07"], settings.array_sites["far"]) == ("Oslo", "Bergen")
    assert (settings.fleet["a07"].hosts, settings.fleet["a07"].user) == (("a07-1", "a07-2"), "hc")


def test_all_errors_come_at_once_with_their_keys(home):
    with pytest.raises(ConfigError) as caught:
        settings_of(
            home,
            '[[arrays]]\nname = "a[9-1]"\nhosts = ["-oProxyCommand=x"]\ntransport = "telnet"\n'
            '[[arrays]]\nnmae = "b"\ndevices = ["/dev/sg0 -s off"]\n',
        )
    assert sorted(re.findall(r"(?m)^  (\S+):", str(caught.value))) == [
        *("arrays[0].hosts[0]", "arrays[0].name", "arrays[0].transport"),
        *("arrays[1].devices[0]", "arrays[1].name", "arrays[1].nmae"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "a[1-2]"\n[[arrays]]\nname = "a2"', "'a2' is named twice"),
        ('name = "a[1-2]"\nhosts = ["one"]', "'one' is in both 'a1' and 'a2'"),
        ('name = "a[01-20]"\nhosts = ["one"]', "'a01' and 'a11'; and 9 more"),
        ('name = "my array"', "needs `hosts`"),
        ('name = "a[1-999][1-999]"', "at most 10,000"),
    ],
)
def test_arrays_must_fit_together(home, text, message):
    with pytest.raises(ConfigError, match=message):
        settings_of(home, "[[arrays]]\n" + text)


def test_init_shows_the_true_defaults_and_never_overwrites(home, run):
    run("init")
    text = home.config_file.read_text()
    assert tomllib.loads(text) == {}
    enabled = tomllib.loads(re.sub(r"(?m)^# (\[.*|\w+ = .+)", r"\1", text))
    assert enabled["array_defaults"]["max_skips"] == 3
    tables = {name: table for name, table in enabled.items() if isinstance(table, dict)}
    assert Settings(array_defaults=tables["array_defaults"], plan=tables["plan"]) == Settings()
    home.config_file.write_text("# mine\n")
    assert "left as it is" in run("init").stdout
    assert home.config_file.read_text() == "# mine\n"


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "configuration.md"
    hint = "run: python scripts/reference.py"
    assert page.read_text(encoding="utf-8") == reference(), hint


def test_the_agent_and_the_centre_have_the_same_defaults():
    ours = ArrayDefaults().model_dump(mode="json", include=set(agent.DEFAULTS), exclude_none=True)
    assert len(ours) > 5 and ours.items() <= agent.DEFAULTS.items()


def test_loading_settings_stays_light():
    code = "import sys, healthcheck.config.settings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "pySMART", "numpy", "pyarrow"} & set(loaded)


def test_doctor_names_each_fault_and_stores_nothing(host, home, run):
    host.add("sda", sas("S1"))
    assert "ok    hosts: tank: localhost: 1 read" in run("doctor").stdout
    assert not home.database.exists()
    host.add("sda", sas("S1"), "broken")
    assert "no disk could be read" in run("doctor", "--skip", "pdf", status=1).stdout
    home.config_file.write_text("colour = 1")
    home.database.write_text("not a database, though long enough to be taken for one" * 9)
    output = run("doctor", "--skip", "pdf", status=1).stdout
    assert "colour: unknown setting" in output and "FAIL  database" in output


def test_agent_prints_the_file_and_an_arrays_options(host, run):
    assert run("agent").stdout == Path(agent.__file__).read_text()
    options = run("agent", "--options", "tank").stdout
    assert agent.load_options(None, options)["smartctl"] == str(host.smartctl)
    assert json.loads(options)["array"] == "tank"
