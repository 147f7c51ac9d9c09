import io
from datetime import UTC, datetime

import pytest
from PIL import Image

from healthcheck import clock
from healthcheck.notify.compose import envelope
from healthcheck.notify.delivery import deliver
from tests.service.site import PASSWORD, text_of

pytestmark = pytest.mark.usefixtures("quick_pdf")
SOUTH = '[[email.teams]]\nto = ["south@example.org"]\nsites = ["south"]\n'


def test_the_week_is_mailed_once_and_a_team_gets_nothing_of_other_arrays(site, mail, run):
    site.configure(f'{SOUTH}[report]\ndashboard_url = "https://health.example.org"')
    for verb in ("collect", "weekly", "weekly"):
        run(verb)
    [whole], [part] = mail.to("all"), mail.to("south")
    assert "Replace 1 disk this week" in whole["Subject"]
    assert [a.get_filename() for a in whole.iter_attachments()] == ["report.pdf", "actions.csv"]
    assert all("TANK-WORN" in whole.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "No disk needs replacing" in part["Subject"]
    assert "1 of 1 disk" in text_of(part)
    assert "https://health.example.org/reports/2" in text_of(part)
    assert "tank" not in text_of(part).lower()


def test_a_misspelt_team_costs_only_its_own_report(site, mail, run):
    site.configure(SOUTH.replace('"south"]', '"soth"]'))
    run("collect")
    assert "'soth'" in run("doctor", "--skip", "hosts", "--skip", "pdf", status=1).stdout
    assert "did you mean 'south'" in run("weekly", status=3).stderr
    assert [len(mail.to(name)) for name in ("all", "south", "admin")] == [1, 0, 1]


def test_a_report_on_demand_goes_only_to_those_whom_it_concerns(site, mail, run):
    site.configure(SOUTH)
    run("collect")
    run("report", "--email", "--array", "tank")
    assert [len(mail.to(name)) for name in ("all", "south")] == [1, 0]
    run("report", "--email")
    assert [len(mail.to(name)) for name in ("all", "south")] == [2, 1]


def test_mail_waits_while_the_server_is_down(site, mail, run, time_travel):
    run("collect")
    mail.stop()
    time_travel()
    assert "kept in the outbox" in run("weekly", status=3).stderr
    mail.start()
    deliver(site.home)
    assert not mail.received
    time_travel(by=61)
    assert deliver(site.home) == deliver(site.home, at_once=True) == []
    assert len(mail.to("all")) == 1


def test_a_week_old_letter_is_given_up_and_the_admins_are_told(site, mail, run, time_travel):
    mail.stop()
    run("weekly", status=3)
    mail.start()
    time_travel(by=8 * clock.DAY)
    deliver(site.home)
    assert [address for address, _ in mail.received] == ["admin@example.org"]


def test_each_recipient_of_a_partly_refused_list_gets_one_copy(site, mail, run):
    site.configure(to=[f"{name}@example.org" for name in ("all", "busy", "gone")])
    mail.refusals = {"busy@example.org": "451 later", "gone@example.org": "550 no such user"}
    run("weekly", status=3)
    assert "550 no such user" in text_of(mail.to("admin")[0])
    mail.refusals = {}
    run("weekly")
    assert [len(mail.to(name)) for name in ("all", "busy", "gone")] == [1, 1, 0]
    assert "refused" in run("jobs").stdout


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_doctor_sends_a_test_only_to_a_verified_server(site, mail, run, security):
    mail.stop()
    mail.start(security)
    doctor = ("doctor", "--send-test-mail", "--skip", "hosts", "--skip", "pdf")
    site.configure(security=security, ca_file=None)
    assert "certificate is not trusted" in run(*doctor, status=1).stdout
    assert not mail.received
    site.configure(security=security)
    run(*doctor)
    assert len(mail.to("all")) == len(mail.to("admin")) == 1


def test_a_server_without_starttls_gets_nothing(site, mail, run):
    mail.stop()
    mail.start("none")
    assert "STARTTLS" in run("weekly", status=3).stderr
    assert not mail.received


def test_a_password_comes_from_a_file_and_is_never_shown(site, mail, run, tmp_path):
    (file := tmp_path / "secret").write_text("not-the-password\n")
    site.configure(password_file=str(file))
    said = run("weekly", status=3).output + run("jobs").output
    assert "refused the username or password" in said
    assert "not-the-password" not in said
    # As an editor on Windows saves it.
    file.write_text(PASSWORD + "\r\n", "utf-8-sig")
    run("weekly")
    assert len(mail.to("all")) == 1


@pytest.mark.parametrize(
    "bad",
    [
        {"to": ["a@example.org\nBcc: b@example.org"]},
        {"to": ["a@example.org, b@example.org"]},
        {"to": ["nobody"]},
        {"security": "none"},
        {"sender": None},
    ],
)
def test_bad_settings_are_named(site, run, bad):
    site.configure(**bad)
    assert "  email" in run("weekly", status=1).stderr


def test_a_name_cannot_add_a_header(site):
    subject = "x\r\nBcc: b@example.org =?utf-8?q?=0ABcc:?="
    raw = envelope(site.home.settings, ["a@example.org"], subject, "").as_bytes()
    assert b"\nBcc" not in raw


def test_each_event_between_reports_is_mailed_once(site, mail, time_travel):
    def notices(hours):
        time_travel(by=hours * clock.HOUR)
        site.tick()
        deliver(site.home)
        return [m["Subject"].strip() for m in mail.to("all") if not list(m.iter_attachments())]

    site.configure(SOUTH + "[schedule]\nbackups_kept = 0")
    time_travel(datetime(2026, 6, 1, 8, tzinfo=UTC))  # A Monday.
    assert notices(0) == []
    site.tank.md("md0", "raid6", ["nvme0n1p1", "sdb1(F)", "sdc1", "sdd1"])
    assert notices(6) == [
        "Storage health: 1 disk has failed (tank); 1 RAID group is exposed (tank)"
    ]
    assert len(notices(6)) == len(mail.to("south")) == 1
    site.vault.smartctl.unlink()
    assert len(notices(3)) == 1
    assert notices(9)[1:] == ["Storage health: 1 host is not answering (vault)"]
    assert notices(40)[2:] == ["Storage health: 1 array is silent (vault)"]
    assert len(notices(30)) == len(mail.to("south")) == 3


def test_the_weeks_mail_shows_the_reports_charts_as_pictures(site, mail, run, time_travel):
    run("collect")
    time_travel(by=8 * clock.DAY)
    run("collect")
    run("weekly")
    [letter] = mail.to("all")
    pictures = [part for part in letter.walk() if part.get_content_type() == "image/png"]
    assert len(pictures) == 2
    for picture in pictures:
        assert f"cid:{picture['Content-ID'][1:-1]}" in letter.get_body(["html"]).get_content()
        darkest, lightest = Image.open(io.BytesIO(picture.get_content())).convert("L").getextrema()
        assert darkest < 128 < lightest
    assert [a.get_filename() for a in letter.iter_attachments()] == ["report.pdf", "actions.csv"]
