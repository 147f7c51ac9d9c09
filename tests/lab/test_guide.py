"""The lab runs what docs/deployment.md says, so the two must fit without a guest being booted."""

import re
import subprocess

import pytest

from lab import checkouts, deployment, upgrade
from lab.errors import LabError
from lab.guide import FILLED_IN, GUIDE, Guide, GuideBlock
from lab.supplies import debian_packages

TEXT = (checkouts.CHECKOUT / GUIDE).read_text(encoding="utf-8")
TODAY = Guide.parse(TEXT)


def test_the_lab_follows_every_part_of_the_guide_but_the_container():
    followed = {*deployment.HEADINGS, *upgrade.HEADINGS}
    assert {block.heading for block in TODAY.blocks} == followed | {"Container"}


def test_the_lab_fills_in_the_words_that_the_reader_is_told_to():
    rows = re.findall(r"(?m)^\| (`[A-Z].*?) \|", TEXT)
    assert set(re.findall(r"\w+", " ".join(rows))) == set(filter(str.isupper, FILLED_IN))


def test_the_commands_are_valid_shell_and_name_files_that_exist():
    commands = "".join(block.text for block in TODAY.blocks if block.language == "sh")
    subprocess.run(["bash", "-n"], input=commands, text=True, check=True)
    paths = re.findall(r"deploy/\S+", commands)
    assert paths and [path for path in paths if not any(checkouts.CHECKOUT.glob(path))] == []


def test_only_whole_blanks_are_filled_in():
    guide = Guide.parse("# A\n\n1. Run:\n\n   ```sh\n   add NAME $HOSTNAME NAME_2\n   ```\n")
    assert guide.under("A") == [GuideBlock("A", "sh", "add ana $HOSTNAME NAME_2\n")]
    with pytest.raises(LabError, match="heading 'B'"):
        guide.under("B")


def test_the_guest_is_offered_only_the_packages_that_the_guide_installs():
    guide = Guide.parse("# A\n```sh\napt-get install -y curl \\\n  nginx\npip install six\n```\n")
    assert debian_packages(guide) == ["curl", "nginx"]


def test_a_clone_that_lacks_the_release_has_none_to_upgrade(monkeypatch):
    monkeypatch.setattr(checkouts, "RELEASE_COMMIT", "0" * 40)
    assert checkouts.release() is None
