"""The slot map, the lists and the collection page say what is so, on a small screen."""

import re

from healthcheck import clock
from healthcheck.store import outbox
from tests.collect.samples import nvme
from tests.collect.standin import Host
from tests.processes import until


def test_the_slot_map_keeps_every_slot_and_says_each_mark_in_words(rack, serve, tmp_path):
    rack.configure(more="[plan]\nweekly_capacity = 1")
    rack.fit("ABCDEFGHJ")
    rack.poll()
    rack.fit("DEFGH", raw={199: 90})
    for number in range(3):
        rack.host.add(f"nvme{number}", nvme(f"WORN{number}", used=100))
    rack.host.add("nvme3", nvme("AGEING", used=85))
    rack.pull("B")
    rack.poll(clock.DAY)
    rack.record("replaced", "B")
    bays = (f"WORN{n},tank,front,Front-panel-bay-number-{n}-of-the-riser" for n in range(3))
    (tmp_path / "bays.csv").write_text("\n".join(["serial,array,enclosure,slot", *bays]))
    rack.run("inventory", tmp_path / "bays.csv")
    rack.record("deferred", "WORN1", "--reason", "freeze")
    rack.run("report", "--out", tmp_path / "scored")
    vic = serve().phone("vic", at="/arrays/tank")
    assert " ".join(vic.texts(".slots:not(.wide) a")) == "0 1– 2 3! 4! 5! 6! 7! 8– 9"
    marked = "\n".join(vic.texts(".marked li"))
    for words in (
        "B: replaced",
        "H: Incident",
        "WORN0: to replace",
        "WORN1: deferred",
        "WORN2: in the backlog",
    ):
        assert words in marked
    assert not vic.texts("main [title]")

    assert "Watched" in vic.open("/disks/AGEING")
    [key] = [action.key for action in rack.report().work]
    assert key in vic.open("/work")
    assert "no site named 'nort'" in vic.open("/work?site=nort")
    assert "No disk matches model 'X'" in vic.open("/disks?model=X") and vic.value("Model") == "X"
    assert "WORN0" in vic.open("/disks?page=9")


def test_a_repaired_host_is_polled_on_request_and_an_open_page_follows(rack, serve, tmp_path):
    rack.fit("AB")
    rack.host.smartctl.rename(tmp_path / "away")
    rack.poll()
    dashboard = serve()
    ann = dashboard.phone("ann")
    assert "init" not in ann.text and "Collection says why" in ann.text

    (tmp_path / "away").rename(rack.host.smartctl)
    rack.configure(Host(tmp_path / "new").array("vault"))
    said = ann.open("/collection")
    assert re.findall(r"(\w+) has a host that is new, or did not", said) == ["tank", "vault"]
    ann.tap("Poll now")
    until(lambda: not dashboard.state.polls.running)
    assert re.findall(r"(\w+) has a host that", ann.open("/collection")) == ["vault"]

    with rack.home.write() as store:
        letter = outbox.Letter("key", "a late letter", ("team@example.org",), b"text")
        outbox.add(store, [letter], clock.now())
    with ann.page.expect_navigation():
        ann.page.evaluate("void check()")
    assert "a late letter" in ann.text
