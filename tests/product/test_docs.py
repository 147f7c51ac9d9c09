import re
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from healthcheck.cli.main import healthcheck
from healthcheck.config.settings import Settings
from scripts.reference import commands

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(path):
    return path.read_text(encoding="utf-8")


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", text(path), re.DOTALL)


def test_the_command_reference_is_current():
    assert text(ROOT / "docs" / "commands.md") == commands(), "run: python scripts/reference.py"


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text(PAGES[0])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}
    for example in blocks(page, "toml"):
        Settings.model_validate(tomllib.loads(example))


def test_the_schema_page_names_every_table_and_its_queries_run(site):
    page = ROOT / "docs" / "schema.md"
    names = site.store.rows("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')")
    assert [name for (name,) in names if f"`{name}`" not in text(page)] == []
    site.poll(0, ["ZL2ABC12"], odd={"ZL2ABC12": {"pending": 8, "verdict": 1}})
    assert all(site.store.rows(query) for query in blocks(page, "sql"))


def test_the_shell_completes_verbs():
    asked = {
        "_HEALTHCHECK_COMPLETE": "bash_complete",
        "COMP_WORDS": "healthcheck dis",
        "COMP_CWORD": "1",
    }
    offered = CliRunner().invoke(healthcheck, env=asked, prog_name="healthcheck").output
    assert offered.split() == ["plain,disk", "plain,disks"]
