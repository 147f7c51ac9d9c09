import base64
import hmac
from datetime import UTC, datetime

import pytest

from healthcheck import clock
from healthcheck.notify.delivery import deliver
from tests.collect.samples import ata, nvme
from tests.service.receiver import DOCTOR, HOSTILE, KEY, LINKS, SECRET
from tests.service.site import PolledSite

pytestmark = pytest.mark.usefixtures("quick_pdf")


@pytest.fixture
def site(home, tmp_path, time_travel):
    time_travel(datetime(2026, 6, 1, 8, tzinfo=UTC))
    return PolledSite(home, tmp_path)


@pytest.fixture
def desk(site, receivers):
    receiver = receivers()
    site.configure(LINKS + receiver.webhook())
    return receiver


@pytest.fixture
def after(site, desk, time_travel):
    """Let hours pass, and give the named fields of each call that arrives."""

    def wait(hours, *names):
        time_travel(by=int(hours * clock.HOUR))
        assert "failed" not in site.tick().values()
        deliver(site.home)
        return [tuple(call[name] for name in ("event", *names)) for call in desk.drain()]

    return wait


def test_an_action_is_followed_under_one_key_until_it_is_done(site, after, run):
    [(event, key, url)] = after(0, "key", "url")
    assert (event, url) == ("opened", "https://health.example.org/disks/TANK-WORN")
    assert after(6) == []
    run("record", "deferred", "TANK-WORN", "--reason", HOSTILE, "--until", "2026-06-02")
    [(event, until, text)] = after(0.1, "deferred_until", "description")
    assert (event, until) == ("deferred", "2026-06-02")
    assert "channel" in text and not set(text) & set("@<[*`")
    assert after(48, "key", "list") == [("changed", key, "work")]
    assert after(5 * 24) == []
    assert after(14 * 24, "status") == [("changed", "overdue")]
    run("record", "replaced", "TANK-WORN")
    site.tank.remove("nvme0")
    assert after(0.1, "key", "safety") == [("done", key, "unchecked")]
    assert after(6) == []


def test_a_pulled_disk_stays_open_until_its_successor_comes(site, after, run):
    site.tank.answer("nvme0", nvme("TANK-WORN"))
    site.tank.answer("sdb", ata("TANK-2", raw={197: 1800}))
    assert after(0, "serial", "safety") == [("opened", "TANK-2", "safe")]
    run("check", "TANK-2")
    site.tank.remove("sdb")
    site.tank.md("md0", "raid6", ["nvme0n1p1", "sdc1", "sdd1"], seats="U_UU")
    assert after(6, "safety") == [("changed", "unchecked")]
    site.tank.add("sdb", ata("FRESH"), slot=2)
    site.tank.md("md0", "raid6", ["nvme0n1p1", "sdb1", "sdc1", "sdd1"])
    assert after(6, "serial", "successor") == [("done", "TANK-2", "FRESH")]


def test_a_disk_whose_signs_pass_is_dropped(site, after):
    site.vault.answer("sda", ata("VAULT-1", raw={197: 1800}))
    assert ("opened", "VAULT-1") in after(0, "serial")
    site.vault.answer("sda", ata("VAULT-1"))
    assert ("dropped", "VAULT-1") in after(90 * 24, "serial")


def test_a_lost_safe_is_told_at_once_and_a_flapping_host_is_not_told_at_each_poll(site, after):
    assert after(0, "safety") == [("opened", "safe")]
    here, gone = site.tank.smartctl, site.tank.smartctl.with_name("gone")
    told = []
    for _ in range(4):
        here, gone = here.rename(gone), here
        told.append(after(6, "safety"))
    assert told == [[("changed", "unchecked")], [], [], []]
    assert after(6, "safety") == [("changed", "safe")]
    site.tank.md("md0", "raid5", ["nvme0n1p1", "sdb1(F)", "sdc1", "sdd1"])
    assert ("changed", "TANK-WORN", "wait") in after(6, "serial", "safety")


def test_each_attempt_is_signed_and_keeps_its_id(site, desk, after, tmp_path):
    (headers := tmp_path / "headers").write_text("X-Automation-Webhook-Token: abc\n")
    site.configure(desk.webhook(headers_file=str(headers)))
    desk.answer = lambda body: 500
    after(0)
    desk.answer = lambda body: 200
    [(_, delivery)] = after(1, "id")
    for head, body in desk.tried:
        signed = f"{delivery}.{head['webhook-timestamp']}.".encode() + body
        mac = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
        assert (head["webhook-id"], head["webhook-signature"]) == (delivery, f"v1,{mac}")
        assert head["X-Automation-Webhook-Token"] == "abc"
    assert int(head["webhook-timestamp"]) == clock.now() and len(desk.tried) == 2


def test_a_refused_call_holds_back_only_its_own_action_however_long(site, desk, after, run):
    desk.answer = lambda body: 400 if body["serial"] == "TANK-WORN" else 200
    after(0)
    run("record", "deferred", "TANK-WORN", "--reason", "freeze")
    run("record", "failed", "VAULT-1")
    assert after(0.1, "serial") == [("opened", "VAULT-1")]
    run("record", "replaced", "TANK-WORN")
    site.tank.remove("nvme0")
    after(40 * 24)
    desk.answer = lambda body: 200
    assert after(1) == [("opened",), ("deferred",), ("done",)]


def test_a_new_webhook_is_told_what_is_open_at_its_own_sites(site, desk, after, receivers, run):
    after(0)
    run("record", "failed", "VAULT-1")
    south = receivers()
    site.configure(desk.webhook() + south.webhook(sites=["south"]))
    assert after(0.1, "serial") == [("opened", "VAULT-1")]
    assert [call["serial"] for call in south.taken] == ["VAULT-1"]
    site.configure(desk.webhook() + south.webhook())
    assert "a `name` of its own" in run("jobs", status=1).stderr


def test_doctor_calls_only_a_verified_receiver_and_names_each_fault(site, desk, mail, run):
    def doctor(status=1, **settings):
        site.configure(desk.webhook("https", **settings))
        said = run(*DOCTOR, "--send-test", status=status).output
        assert SECRET not in said
        return said

    desk.stop()
    desk.start(tls=mail.context)
    assert "certificate is not trusted" in doctor()
    assert "in base64" in doctor(secret_file=str(mail.ca_file))
    assert "Name: value" in doctor(headers_file=str(mail.ca_file))
    assert "malformed" in doctor(url=f"https:///{SECRET}")
    assert desk.tried == []
    assert "took a test message" in doctor(0, ca_file=str(mail.ca_file))
    assert [call["event"] for call in desk.taken] == ["test"]
