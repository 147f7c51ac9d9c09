import io
import json
import logging
import re
from datetime import UTC, datetime

import pytest

from healthcheck import clock
from healthcheck.notify import chat
from healthcheck.notify.chat import ChatLine
from healthcheck.notify.delivery import deliver
from healthcheck.notify.inert import inert
from tests.collect.samples import ata
from tests.service.receiver import DOCTOR, HOSTILE, LINKS, SECRET
from tests.service.site import PolledSite

pytestmark = pytest.mark.usefixtures("quick_pdf")


@pytest.fixture
def site(home, tmp_path, time_travel):
    """With no mail server."""
    time_travel(datetime(2026, 6, 1, 8, tzinfo=UTC))
    return PolledSite(home, tmp_path)


def poll(site, time_travel, hours=6):
    time_travel(by=hours * clock.HOUR)
    assert "failed" not in site.tick().values()
    return deliver(site.home)


def test_each_channel_hears_its_own_week_and_notices_once(site, receivers, time_travel):
    whole, south = receivers(), receivers()
    site.configure(LINKS + whole.chat() + south.chat(sites=["south"]))
    poll(site, time_travel, 0)
    [week], [part] = whole.drain(), south.drain()
    assert "Replace 1 disk this week" in week["title"]
    assert "https://health.example.org/reports/2026-06-01" in week["message"]
    assert "No disk needs replacing" in part["title"]
    assert "tank" not in json.dumps(part).lower()
    site.tank.md("md0", "raid6", ["nvme0n1p1", "sdb1(F)", "sdc1", "sdd1"])
    for _ in range(2):
        poll(site, time_travel)
    [notice] = whole.drain()
    named = r"TANK-2 in north, tank, .*slot 2\. Failed.* https://health.example.org/disks/TANK-2\n"
    assert re.search(named, notice["message"])
    assert south.taken == []


def test_a_failed_job_and_a_corrupt_database_reach_the_admins_chat(site, receivers, run):
    admins, south = receivers(), receivers()
    channels = admins.chat(topics=["alerts"]) + south.chat(sites=["south"])
    site.configure(channels, through={"smartctl": str(site.path / "absent")})
    site.tick()
    deliver(site.home)
    site.home.database.write_bytes(b"rubbish" * 1000)
    for _ in range(2):
        run("jobs", "--run", status=1)
    failed, stopped = admins.taken
    assert "the poll job failed" in failed["title"]
    assert "corrupt" in stopped["message"]
    assert south.tried == []


def test_hostile_text_from_a_drive_stays_text(site, receivers, run):
    mattermost, markdown = receivers(), receivers()
    site.vault.add("sdb", ata(HOSTILE[:60], passed=False, status=8), slot=2)
    site.configure(LINKS + mattermost.chat("mmost") + markdown.chat(query="?format=markdown"))
    run("collect")
    run("weekly")
    for text in (mattermost.taken[0]["text"], markdown.taken[0]["message"]):
        ours = r"(\[Open\]\()?https://health\.example\.org/[\w/%.~-]+\)?"
        assert "channel" in (rest := re.sub(ours, "", text))
        assert not re.search(r"[@<>\[\]*`]|//|evil\.example", rest)
    assert "[Open](https://health.example.org/disks/TANK-WORN)" in markdown.taken[0]["message"]


def test_only_what_could_be_markup_is_changed():
    plain = "WD-WX_12 in slot 3 (0:0:9:0), 1,800 pending; 7.5% since 06:00 UTC. Next: sdb/1"
    assert inert(plain) == plain
    hostile = inert(f"{HOSTILE}\n# e :smile: &#64; ~f~ \\ \u202e")
    assert not re.search(r"[@<>\[\]*_`#&~\\\n\u202e]|:\S|//|\.example", hostile)


def test_a_long_list_is_cut_at_a_line_to_fit_the_service(site, receivers):
    mattermost = receivers()
    site.configure(mattermost.chat("mmost"))
    lines = [ChatLine(f"disk {n} " + "x" * 400, f"https://h.example/{n}") for n in range(30)]
    letter = chat.post("k", "chat", "Title", lines, ChatLine("All", "https://h.example/"), "info")
    chat.send(site.home.settings, letter)
    [post] = mattermost.taken
    assert len(post["text"]) <= 4000
    assert post["text"].endswith("https://h.example/8\nAnd 21 more.\nAll https://h.example/")


def test_an_address_comes_from_a_file_and_is_shown_nowhere(
    site, receivers, run, tmp_path, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    # On the root, as the service's is. pytest's own also listens to loggers that are cut off.
    handler = logging.StreamHandler(log := io.StringIO())
    monkeypatch.setattr(logging.root, "handlers", [handler])
    receiver, file = receivers(), tmp_path / "address"
    site.configure(f'[[chat]]\nurl_file = "{file}"\n')
    said = run(*DOCTOR, status=1).output
    assert "its url_file cannot be read" in said
    receiver.answer = lambda body: 403
    for address in (f"nonsense://{SECRET}", f"json://127.0.0.1:{receiver.port}/{SECRET}\n"):
        file.write_text(address)
        said += run("weekly", status=3).output + run(*DOCTOR, "--send-test", status=1).output
    assert "not one that Apprise can use" in said
    assert "403" in (jobs := run("jobs").output)
    receiver.answer = lambda body: 200
    assert "chat took a test message" in run(*DOCTOR, "--send-test").output
    site.configure(receiver.chat(url_file=str(file)))
    said += run("jobs", status=1).output
    assert "either `url` or `url_file`" in said
    stored = b"".join(path.read_bytes() for path in site.path.glob("healthcheck.db*"))
    assert SECRET not in said + jobs + log.getvalue() + stored.decode("latin-1")


def test_a_misspelt_site_is_named_and_costs_no_other_channel_its_week(site, receivers, run):
    whole, south = receivers(), receivers()
    site.configure(whole.chat() + south.chat(sites=["soth"]))
    run("collect")
    assert "'soth'" in run(*DOCTOR, status=1).stdout
    assert "did you mean 'south'" in run("weekly", status=3).stderr
    assert [len(whole.taken), len(south.tried)] == [2, 0]


def test_a_wednesdays_pending_sectors_open_an_action_and_send_one_notice(
    site, mail, receivers, run, time_travel
):
    room, tickets = receivers(), receivers()
    site.mail = mail
    site.configure(LINKS + room.chat() + tickets.webhook())
    for hours in (0, 24, 24):
        poll(site, time_travel, hours)
    assert clock.today().strftime("%A") == "Wednesday"
    assert len(room.drain()) == len(tickets.drain()) == len(mail.to("all")) == 1

    site.vault.answer("sda", ata("VAULT-1", raw={197: 1800}))
    for _ in range(2):
        poll(site, time_travel)
        [_, mailed], [posted], [opened] = mail.to("all"), room.taken, tickets.taken
        assert "1 disk has joined the work list (vault)" in mailed["Subject"]
        assert re.search(r"VAULT-1 .*slot 1\..*1,800", posted["message"])
        assert [opened[name] for name in ("event", "serial", "list")] == [
            "opened",
            "VAULT-1",
            "work",
        ]
    time_travel(by=clock.DAY)
    run("report", "--out", site.path / "out")
    row = re.search(r"(?m)^VAULT-1,replace,.*", (site.path / "out/actions.csv").read_text())[0]
    assert opened["key"] in row and ",2026-06-03," in row
