"""One name means one thing, and a counter is declared in one place."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = [path for top in ("collectors", "healthcheck") for path in (ROOT / top).rglob("*.py")]


def test_no_two_public_types_share_a_name():
    declared = re.compile(r"(?m)^(?:class )?([A-Z][a-z]\w*)(?: =|[(:])")
    names = Counter(name for path in SOURCES for name in declared.findall(path.read_text()))
    assert [name for name, number in names.items() if number > 1] == []


def test_what_stores_plans_and_shows_counters_draws_them_from_their_table():
    generic = {"store", "state", "plan", "report", "web", "cli", "notify", "service"}
    naming = [p for p in SOURCES if p.parent.name in generic and '"uncorrectable"' in p.read_text()]
    assert [str(path.relative_to(ROOT)) for path in naming] == []
