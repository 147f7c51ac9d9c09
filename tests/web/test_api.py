import sys
from subprocess import run as execute

from prometheus_client.parser import text_string_to_metric_families

from collectors import agent
from healthcheck.ingest.delivered import MAX_PUSH_BYTES
from tests.collect.samples import ata


def test_the_api_searches_sorts_pages_and_records(web):
    client = web.program("operator")

    def serials(query):
        return [disk["serial"] for disk in client.get(f"/api/v1/disks?{query}").json["disks"]]

    assert serials("q=tank-+north&sort=-serial&per_page=3&page=2") == ["TANK-2"]
    assert serials("advice=replace") == serials("per_page=1") == ["TANK-WORN"]
    for query in ("sort=x", "page=0", "page=²", "per_page=1001", "q=" + "x" * 201):
        assert client.get(f"/api/v1/disks?{query}").status_code == 400
    for body in ("[]", "[" * 50_000, '{"serial": "TANK-2", "kind": []}'):
        response = client.post("/api/v1/entries", data=body, content_type="application/json")
        assert response.status_code == 400
    entry = {"serial": "TANK-2", "kind": "failed"}
    assert [client.post("/api/v1/entries", json=entry).status_code for _ in "12"] == [201, 200]
    assert client.get("/api/v1/disks/TANK-2").json["disks"][0]["state"] == "failed"
    assert "1 failed" in client.get("/api/v1/summary").json["verdict"]
    assert len(client.get("/api/v1/reports").json["reports"]) == 1
    text = client.get("/metrics").text
    gauges = {family.name: family.samples for family in text_string_to_metric_families(text)}
    failed = {s.labels["array"]: s.value for s in gauges["healthcheck_array_disks_failed"]}
    assert failed == {"tank": 1, "vault": 0}
    assert "TANK-3" not in text


def test_sorting_puts_failed_and_rule_judged_disks_first_and_slots_in_number_order(web, run):
    web.site.tank.add("sda", ata("TANK-10"), slot=10)
    web.site.vault.add("sda", ata("VAULT-1", passed=False), slot=1)
    web.site.tick()
    web.state.snapshots.refresh()
    client = web.program("viewer")

    def serials(query):
        return [disk["serial"] for disk in client.get(f"/api/v1/disks?{query}").json["disks"]]

    assert serials("sort=-risk")[:2] == ["VAULT-1", "TANK-WORN"]
    assert serials("sort=array")[1:] == ["TANK-2", "TANK-3", "TANK-4", "TANK-10", "VAULT-1"]


def test_the_api_refuses_what_is_misspelt_and_half_a_surrogate(web):
    client = web.program("operator")
    for path in ("disks?advise=replace", "disks?site=nort", "disks?state=faild", "actions?site=x"):
        assert client.get(f"/api/v1/{path}").status_code == 400
    assert "did you mean 'north'" in client.get("/api/v1/disks?site=nort").json["error"]
    assert client.get("/api/v1/disks?state=missing&page=9").json["disks"] == []
    for more in ('"untill": "2030-01-01"', r'"reason": "\ud800"', r'"serial": "\ud800"'):
        body = f'{{"serial": "TANK-2", "kind": "failed", {more}}}'
        response = client.post("/api/v1/entries", data=body, content_type="application/json")
        assert response.status_code == 400


def test_an_agent_pushes_only_its_own_array_within_the_limit(web, run):
    def capture(array):
        options = run("agent", "--options", array).stdout
        return execute(
            [sys.executable, agent.__file__, "--options", options], capture_output=True
        ).stdout

    web.site.vault.add("sdb", ata("PUSHED"), slot=2)
    client = web.program("agent", "vault")
    bodies = (capture("tank"), b"rubbish", bytes(MAX_PUSH_BYTES + 1), capture("vault"))
    statuses = [client.post("/api/v1/captures", data=body).status_code for body in bodies]
    assert statuses == [422, 422, 413, 200]
    assert "PUSHED" in run("disks", "--array", "vault").stdout
