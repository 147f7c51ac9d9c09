import json

from healthcheck import clock
from healthcheck.home import Home
from tests.estate import listed, noon, pdf_pages, read_csv


def test_the_demo_is_a_marked_mixed_fleet_of_80_arrays_and_repeats(
    run, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(clock, "now", lambda: noon(2))
    out = tmp_path / "demo"
    assert "Simulated data" in run("demo", "--disks", 1200, "--days", 6, "--out", out).stdout
    assert not home.path.exists()
    assert json.loads((out / "report.json").read_text())["simulated"] is True
    assert all("SIMULATED DATA" in page for page in pdf_pages(out / "report.pdf"))
    disks = listed(run, at=Home(out / "home")).values()
    assert len({disk["array"] for disk in disks}) == 80
    assert {disk["protocol"] for disk in disks} == {"ATA", "SAS", "NVMe"}
    actions = read_csv(out / "actions.csv")
    assert {"safe", "wait", "unchecked"} == {action["safety"] for action in actions}
    assert {"failed", "at_risk", "link"} <= {action["finding"] for action in actions}

    run("demo", "--disks", 1200, "--days", 6, "--out", out)
    again = read_csv(out / "actions.csv")
    assert [(a["serial"], a["risk"]) for a in again] == [(a["serial"], a["risk"]) for a in actions]


def test_the_demo_never_deletes_a_real_home(run, site, tmp_path):
    site.poll(0, "A")
    assert "not a demo's home" in run("demo", "--out", tmp_path, status=1).stderr
    assert list(listed(run)) == ["A"]
