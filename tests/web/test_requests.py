"""Work that the dashboard starts and that takes its time: reports and checks."""

import re
import threading
from datetime import timedelta

from healthcheck import clock
from tests.collect.samples import ata
from tests.processes import until


def test_a_second_report_waits_its_turn_and_each_file_is_named_for_what_it_holds(web):
    client, yesterday = web.person("viewer"), clock.today() - timedelta(1)
    first = web.post(client, "/reports", scope="site:north").location
    second = web.post(client, "/reports", as_of=yesterday).location
    assert "Waiting for another report" in client.get(second).text
    until(lambda: all(a.state in ("done", "failed") for a in web.state.requests.all.values()))
    names = []
    for path in (first, second):
        with client.get(f"{path}/report.pdf") as response:
            names.append(response.headers["Content-Disposition"].partition("filename=")[2])
        with client.get(f"{path}/report.html") as response:
            for text in (response.text, client.get(path).text):
                assert ("This is history" in text) == (path == second)
    assert names == [
        f"report-{clock.today()}-site-north.pdf",
        f"report-{yesterday}-whole-fleet.pdf",
    ]


def test_a_check_of_a_slow_host_keeps_neither_readers_nor_entries_waiting(web):
    tank, operator, other = web.site.tank, web.person("operator"), web.person("operator")
    tank.write("meanwhile", "touch begun; until [ -e go ]; do sleep 0.05; done")
    tank.add("sdb", ata("TANK-2"), "meanwhile", slot=2)
    target = re.search(r"/swaps/\d+/check", operator.get("/disks/TANK-WORN").text)[0]
    checking = threading.Thread(target=web.post, args=[operator, target])
    checking.start()
    try:
        until(lambda: (tank.root / "begun").exists() or not checking.is_alive())
        entry = {"serial": "VAULT-1", "kind": "failed"}
        assert web.program("operator").post("/api/v1/entries", json=entry).status_code == 201
        assert other.get("/work").status_code == 200 and checking.is_alive()
    finally:
        tank.write("go", "")
        checking.join()
    assert "held for you" in other.get(target.removesuffix("/check")).text
