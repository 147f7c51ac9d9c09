import html
import re

from healthcheck import clock
from healthcheck.report.contents import Scope
from healthcheck.report.files import render_files
from healthcheck.report.issue import on_demand
from healthcheck.service import calendar
from healthcheck.templating.qr import qr_code
from healthcheck.web.app import create_app
from tests.collect.samples import ata, nvme, sas
from tests.service.site import PASSWORD

SAFE = 'class="badge safe"'
ODD = "/a//b?#%2F<script>"


def test_every_link_leads_to_a_page_and_a_drives_text_stays_text(web, run):
    web.site.vault.add("sdb", ata(ODD), slot=2)
    web.site.vault.add("sdc", sas("VAULT-1", wwn="5000c500aaaa0001"), slot=3)
    run("collect")
    web.state.snapshots.refresh()
    client, seen, queue = web.person("operator"), {}, ["/"]
    while queue:
        if (path := queue.pop()) in seen or "&" in path:
            continue
        with client.get(path) as response:
            assert response.status_code == 200, path
            assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
            is_page = response.mimetype == "text/html" and not path.endswith(".html")
            seen[path] = text = response.text if is_page else ""
        assert "<script>" not in text and " style=" not in text, path
        queue += map(html.unescape, re.findall(r'(?:href|src)="([^"#]+)', text))
    assert any(f"<h1>{html.escape(ODD)}" in text for text in seen.values())
    assert "2 disks share" in seen["/disks/VAULT-1"]
    assert "smartctl, " in seen["/disks/TANK-WORN"]


def test_nothing_is_called_safe_once_the_fleet_or_the_time_has_moved_on(web, run, time_travel):
    client, program = web.person("viewer"), web.program("viewer")

    def safe():
        pages = [
            SAFE in client.get(p).text for p in ("/", "/work", "/arrays/tank", "/disks/TANK-WORN")
        ]
        return {*pages, program.get("/api/v1/actions").json["actions"][0]["safety"] == "safe"}

    assert safe() == {True}
    run("record", "retired", "VAULT-1")
    assert safe() == {False}
    web.state.snapshots.refresh()
    assert safe() == {True}
    time_travel(by=clock.DAY)
    client = web.person("viewer")
    assert SAFE not in client.get("/work").text
    assert web.state.snapshots.refresh()
    assert "dates from" in client.get("/work").text


def test_an_operator_sees_an_entry_at_once_and_no_green_outlives_its_data(web, time_travel):
    client = web.person("operator")
    target = re.search(r"/entries/disk/\d+", client.get("/work").text)[0]
    assert "needs a reason" in client.get(web.post(client, target, kind="deferred").location).text
    assert web.post(client, target, kind="deferred", reason="x" * 70_000).status_code == 413
    web.post(client, target, kind="deferred", reason="<b>freeze")
    assert "&lt;b&gt;freeze" in client.get("/work?list=deferred").text
    web.post(client, "/entries/1/undo")
    assert "Replace this week" in client.get("/disks/TANK-WORN").text
    web.post(client, target, kind="replaced")
    assert "out of service" in client.get("/disks/TANK-WORN").text
    assert "verdict stale" in client.get("/").text
    web.site.tank.add("nvme0", nvme("TANK-NEW"))
    web.site.tick()
    web.state.snapshots.refresh()
    assert "verdict calm" in client.get("/").text
    time_travel(by=3 * clock.DAY)
    assert "verdict stale" in web.person("viewer").get("/").text


def test_a_broken_configuration_shows_on_the_pages_and_the_health_check(web, home):
    client = web.person("viewer")
    home.config_file.write_text("[plan]\nmistake = 1")
    web.state.snapshots.refresh()
    assert "cannot be renewed" in client.get("/").text
    assert client.get("/healthz").status_code == 503


def test_each_row_of_the_printed_work_list_has_its_code_and_its_spare(web):
    web.site.configure('[report]\ndashboard_url = "https://health.example.org"')
    html = render_files(on_demand(web.site.home, clock.today(), Scope()))["report.html"].decode()
    assert f'src="{qr_code("https://health.example.org/disks/TANK-WORN")}"' in html
    assert re.search(r"Bring:</b> NVMe SSD, [\d.]+ TB, like \w", html)


def test_the_next_poll_is_shown_where_there_is_a_schedule(web):
    class Running:
        trouble = None

    client = create_app(web.site.home, Running()).test_client()
    web.post(client, "/login", name="viewer", password=PASSWORD)
    last = calendar.last_poll_time(web.site.home.settings.schedule, clock.now())
    assert f"Next poll {clock.stamp(last + 6 * clock.HOUR)}" in client.get("/collection").text


def test_no_page_gives_a_slot_without_the_source_that_contradicts_it(web, run, tmp_path):
    (tmp_path / "bays.csv").write_text("serial,array,slot\nTANK-2,tank,9\n")
    run("inventory", tmp_path / "bays.csv")
    web.state.snapshots.refresh()
    client = web.person("operator")
    page = client.get("/disks/TANK-2").text
    [swap] = re.findall(r"(/swaps/\d+)/check", page)
    beside_the_answer = page.partition("Where:")[2].partition("Bring:")[0]
    heading = client.get(swap).text.partition("<h1>")[2].partition("</h1>")[0]
    for text in (beside_the_answer, heading):
        assert re.search(r"slot 2\b.*But the inventory .* slot 9", text)


def test_an_exposed_group_counts_on_the_findings_tab(web, run):
    web.site.tank.md("md0", "raid6", ["nvme0n1p1", "sdb1(F)", "sdc1", "sdd1"])
    run("collect")
    web.state.snapshots.refresh()
    page = web.person("viewer").get("/work?list=findings").text
    assert "Findings <b>1</b>" in page and "Nothing is on this list" not in page
