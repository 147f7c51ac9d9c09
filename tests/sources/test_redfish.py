import json
import subprocess
import sys
import threading
import time

import pytest
import trustme

from healthcheck import clock
from tests.collect import samples
from tests.collect.standin import Host, configure
from tests.sources.processor import SESSIONS, STORAGE, Processor, drive, server, to

SERIALS = [f"Z1Z0000{bay}" for bay in range(5)]
CRITICAL = {"State": "UnavailableOffline", "Health": "Critical"}


@pytest.fixture
def start():
    started = []

    def start(resources):
        started.append(Processor(resources))
        return started[-1]

    yield start
    for processor in started:
        processor.stop()
        assert processor.logins == 0, "a login was left open"


@pytest.fixture
def bmc(start, home, tmp_path):
    """RAID 6 over bays 0 to 3, and a plain disk in bay 4."""
    drives = [drive(serial, bay) for bay, serial in enumerate(SERIALS)]
    processor = start(server(drives, "RAID6", range(4)))
    configure(home, processor.array("db", tmp_path))
    return processor


@pytest.fixture
def safety(run):
    def safety(serial, expected):
        said = run("check", serial, "--no-hold", status=int(expected != "safe")).stdout
        assert f"Safety:    {expected}" in said, said
        return said

    return safety


def pull(bmc, bay):
    gone = to(f"{STORAGE}/Drives/{bay}")[0]
    for links in (bmc.resources[STORAGE]["Drives"], bmc["Volumes/1"]["Links"]["Drives"]):
        links[:] = [link for link in links if link != gone]


def verdict_of(run, tmp_path):
    run("report", "--out", tmp_path / "out")
    return json.loads((tmp_path / "out" / "report.json").read_text())


REAL = [
    "dmtf__public-localstorage",
    "domoticz__idrac9_T550_PERC-H755",
    "hpe__ilo5_DL360-Gen10Plus",
    "hpe__ilo6_DL380a-Gen11",
    "hpe__ilo7_DL360-Gen12",
    "hpe__ilo7_DL380a-Gen12",
    "libredfish__idrac9_R750_a",
    "libredfish__ilo5_DL385-Gen10Plus-v2",
    "libredfish__supermicro_SYS-821GE",
]


@pytest.mark.parametrize("name", REAL)
def test_a_real_processor_gives_the_drives_slots_and_volumes_that_a_flat_scan_finds(
    name, shared, start, home, tmp_path, run, listed, rows
):
    resources = json.loads((shared / f"data/sources/redfish/{name}.json").read_text())
    drives = [
        b
        for b in resources.values()
        if "#Drive." in b.get("@odata.type", "") and b.get("SerialNumber")
    ]
    if name.startswith("domoticz"):
        for body in drives:
            body["SerialNumber"] += body["Id"][9]
    configure(home, start(resources).array("a", tmp_path))
    run("collect")

    def slot(body):
        number = (
            body.get("PhysicalLocation", {}).get("PartLocation", {}).get("LocationOrdinalValue")
        )
        return body["Id"].partition("Disk.Bay.")[2] or None if number is None else str(number)

    expected = {
        b["SerialNumber"]: (slot(b), "failed" if b["FailurePredicted"] else "working")
        for b in drives
    }
    assert {serial: (d["slot"], d["state"]) for serial, d in listed().items()} == expected
    volumes = sorted(
        (
            body["RAIDType"].lower(),
            sorted(
                resources[x["@odata.id"].rstrip("/")]["SerialNumber"]
                for x in body["Links"]["Drives"]
            ),
        )
        for body in resources.values()
        if body.get("RAIDType")
    )
    # This one's only description of its mirror is in the older tree.
    volumes = [("raid1", sorted(expected))] if name == "hpe__ilo5_DL360-Gen10Plus" else volumes
    serials = dict(rows("SELECT id, serial FROM disks"))
    groups = [group for (text,) in rows("SELECT groups FROM layouts") for group in json.loads(text)]
    assert {group["state"] for group in groups} <= {"optimal"}
    assert volumes == sorted(
        (g["level"], sorted(serials[m["disk_id"]] for m in g["members"] if m["state"] == "active"))
        for g in groups
    )


def test_drives_that_share_a_serial_are_not_taken_for_one(bmc, run, listed, safety):
    bmc["Drives/1"]["SerialNumber"] = SERIALS[0]
    assert "another disk has the same model and serial" in run("collect", status=3).stderr
    assert set(listed()) == set(SERIALS[2:])
    safety(SERIALS[2], "wait")


def test_one_serial_on_two_models_is_two_disks(bmc, run, rows):
    bmc["Drives/1"].update(SerialNumber=SERIALS[0], Model="HUH721212AL5200")
    run("collect")
    assert rows(
        "SELECT count(DISTINCT disk_id), count(DISTINCT slot) FROM readings JOIN places ON id = place_id"
    ) == [(5, 5)]


def test_a_member_is_safe_and_holds_its_volume_but_a_plain_disk_is_never_safe(bmc, run, safety):
    run("collect")
    assert "slot 1" in run("check", SERIALS[1]).stdout
    assert "has held its group" in safety(SERIALS[2], "wait")
    safety(SERIALS[4], "unchecked")
    assert {request for request in bmc.requests if request[0] != "GET"} == {
        ("POST", SESSIONS),
        ("DELETE", f"{SESSIONS}/7"),
    }


@pytest.mark.parametrize(
    ("path", "change", "answer"),
    [
        ("Volumes/1", {"RAIDType": "RAID7"}, "unchecked"),
        ("Volumes/1", {"RAIDType": None}, "unchecked"),
        ("Volumes/1", {"RAIDType": "RAID0"}, "wait"),
        ("Volumes/1", {"RAIDType": "RAID60"}, "unchecked"),
        ("Volumes/1", {"Status": {}}, "unchecked"),
        ("Volumes/1", {"Status": {"State": "Enabled", "Health": "Warning"}}, "wait"),
        ("Volumes/1", {"Status": {"State": "Enabled", "Health": "Critical"}}, "unchecked"),
        ("Volumes/1", {"Status": CRITICAL}, "wait"),
        ("Volumes/1", {"Operations": [{"OperationName": "Rebuilding"}]}, "wait"),
        ("Volumes/1", {"Operations": [{"OperationName": "Transmogrify"}]}, "unchecked"),
        ("Volumes/1", {"Operations": [{"Operation": "CheckConsistency"}]}, "safe"),
        (
            "Volumes/1",
            {"Oem": {"Dell": {"DellVolume": {"SpanDepth": 1, "SpanLength": 5}}}},
            "unchecked",
        ),
        ("Drives/1", {"StatusIndicator": "Rebuild"}, "wait"),
        ("Drives/1", {"Status": {"State": "Absent"}}, "wait"),
        ("Drives/1", {"Status": {"State": "Quiesced", "Health": "OK"}}, "unchecked"),
        ("Drives/1", {"Status": {"State": "Enabled", "Health": None}}, "unchecked"),
    ],
)
def test_only_a_volume_that_is_whole_and_understood_gives_up_a_member(
    bmc, run, safety, path, change, answer
):
    run("collect")
    bmc[path].update(change)
    safety(SERIALS[0], answer)


def test_a_failure_is_followed_from_its_prediction_to_the_swap(bmc, run, listed, safety):
    run("collect")
    bmc["Drives/2"]["FailurePredicted"] = True
    safety(SERIALS[2], "safe")
    assert listed()[SERIALS[2]]["state"] == "failed"
    bmc["Drives/2"].update(Status=CRITICAL, SerialNumber=None)
    bmc["Volumes/1"]["Status"]["Health"] = "Warning"
    assert "already stopped using it" in safety(SERIALS[2], "safe")
    safety(SERIALS[0], "wait")
    bmc["Drives/2"].update(drive("Z1Z0NEW2", 2, Operations=[{"OperationName": "Rebuild"}]))
    assert "rebuilding" in safety(SERIALS[0], "wait")
    assert listed()[SERIALS[2]]["state"] == "replaced"
    bmc["Drives/2"]["Operations"] = []
    bmc["Volumes/1"]["Status"]["Health"] = "OK"
    safety(SERIALS[0], "safe")


def test_a_member_that_is_just_left_out_is_missed_even_while_the_volume_says_ok(
    bmc, run, listed, safety
):
    bmc["Volumes/1"]["RAIDType"] = "RAID5"
    run("collect")
    pull(bmc, 3)
    for _ in range(2):
        safety(SERIALS[0], "wait")
    assert listed()[SERIALS[3]]["state"] != "working"


def test_a_dead_drive_without_a_serial_and_a_warned_one_are_work(bmc, run, tmp_path):
    bmc["Drives/1"].update(Status=CRITICAL, SerialNumber="")
    bmc["Volumes/1"]["Status"]["Health"] = "Warning"
    bmc["Drives/4"]["Status"]["Health"] = "Warning"
    run("collect")
    assert verdict_of(run, tmp_path)["tone"] != "calm"
    actions = (tmp_path / "out" / "actions.csv").read_text()
    assert "slot-1" in actions and "gives its health as Warning" in actions


def test_life_left_is_wear_only_where_it_is_believable(bmc, run, listed):
    bmc["Drives/0"].update(PredictedMediaLifeLeftPercent=0)
    bmc["Drives/1"].update(PredictedMediaLifeLeftPercent=0, MediaType="SSD")
    bmc["Drives/2"].update(PredictedMediaLifeLeftPercent=7.0, MediaType="SSD")
    bmc["Drives/3"]["Metrics"], bmc["Drives/4"]["Metrics"] = to("/redfish/v1/m3", "/redfish/v1/m4")
    bmc.resources |= {"/redfish/v1/m3": {"BadBlockCount": 9}, "/redfish/v1/m4": 500}
    run("collect")
    found = [(listed_["wear_percent"], listed_["reallocated"]) for listed_ in listed().values()]
    assert found == [(None, None), (None, None), (93, None), (None, 9), (None, None)]


def test_no_life_left_is_believed_of_an_ssd_that_counted_down_to_it(bmc, run, listed):
    for first, second in ((1, 97), (0, 0), (0, 0)):
        bmc["Drives/0"].update(PredictedMediaLifeLeftPercent=first, MediaType="SSD")
        bmc["Drives/1"].update(PredictedMediaLifeLeftPercent=second, MediaType="SSD")
        run("collect")
    assert [listed()[serial]["wear_percent"] for serial in SERIALS[:2]] == [100, 3]


def test_collections_are_read_over_all_their_pages(bmc, run, listed):
    bmc.resources[STORAGE[:-2] + "?$skip=1"] = bmc.resources[STORAGE[:-2]]
    bmc.resources[STORAGE[:-2]] = {
        "Members": [],
        "Members@odata.nextLink": STORAGE[:-2] + "?$skip=1",
    }
    run("collect")
    assert len(listed()) == 5


@pytest.mark.parametrize(
    ("path", "answer", "said"),
    [
        (f"{STORAGE}/Drives/1", 500, "HTTP 500"),
        (f"{STORAGE}/Drives/1", b"<html>", "not a JSON object"),
        (f"{STORAGE}/Drives/1", b" " * (5 << 20), "limit of 4 MiB"),
        (f"{STORAGE}/Drives/1", lambda handler: time.sleep(3), "timed out"),
        (STORAGE, 404, "it has no"),
        (STORAGE, {"Drives": []}, "lists no drives"),
        ("/redfish/v1/Systems/1", {"PowerState": "Off"}, "its power is Off"),
        ("/redfish/v1", b"<html>", "is this a Redfish service?"),
    ],
    ids=["error", "html", "huge", "silent", "gap", "empty", "off", "root"],
)
def test_a_broken_processor_costs_no_other_and_proves_nothing(
    bmc, start, home, tmp_path, run, listed, rows, path, answer, said
):
    other = start(server([drive("OTHER001", 0)]))
    configure(
        home,
        bmc.array("db", tmp_path, disk_timeout=1 if callable(answer) else None),
        other.array("web", tmp_path),
    )
    run("collect")
    bmc.resources[path] = answer
    result = run("collect", status=3)
    assert said in result.stderr and "1 of 2 arrays answered" in result.stdout
    assert rows("SELECT * FROM events") == []
    assert "Safety:    unchecked" in run("check", SERIALS[0], status=1).stdout


@pytest.mark.parametrize("how", ["link", "redirect", "login"])
def test_nothing_is_sent_to_another_host(bmc, start, run, how):
    other = start(server([]))
    if how == "link":
        bmc.resources[STORAGE]["Drives"] += to(f"{other.url}/redfish/v1")
    elif how == "redirect":
        bmc.resources[STORAGE] = lambda handler: handler.reply(302, Location=other.url + STORAGE)
    else:
        bmc.resources["/redfish/v1"]["Links"]["Sessions"] = to(other.url + SESSIONS)[0]
    assert "another host" in run("collect", status=3 if how == "link" else 1).stderr
    assert other.requests == []


def test_the_password_goes_only_to_a_certificate_that_is_trusted(bmc, home, tmp_path, run):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    assert "certificate refused" in run("collect", status=1).stderr
    configure(home, bmc.array("db", tmp_path, ca_file=None))
    assert "certificate refused" in run("collect", status=1).stderr
    assert bmc.requests == []


def test_a_poll_that_is_terminated_closes_its_login(bmc, home):
    waiting = threading.Event()
    bmc.resources[STORAGE] = lambda handler: (waiting.set(), time.sleep(20))
    with subprocess.Popen(
        [sys.executable, "-m", "healthcheck", "--home", home.path, "collect"]
    ) as poll:
        assert waiting.wait(60) and bmc.logins == 1
        poll.terminate()
    assert (poll.returncode, bmc.logins) == (143, 0)


def test_each_refused_login_names_its_cause(bmc, tmp_path, run):
    bmc.login_status = 503
    assert "RAC0218" in run("collect", status=1).stderr
    bmc.login_status = 405
    run("collect")
    (tmp_path / "password").write_text("wrong-secret")
    said = run("collect", status=1).output
    assert "login refused" in said and "wrong-secret" not in said
    (tmp_path / "password").unlink()
    assert "No such file" in run("collect", status=1).stderr


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"hosts": ["http://127.0.0.1:1"]}, "must be https"),
        ({"hosts": ["https://monitor:secret@127.0.0.1:1"]}, "must hold no password"),
        ({"password_file": None}, "needs `user` and `password_file`"),
    ],
)
def test_settings_that_would_expose_a_password_are_refused(bmc, home, tmp_path, run, change, said):
    configure(home, bmc.array("db", tmp_path, **change))
    result = run("collect", status=1)
    assert said in result.stderr and "secret" not in result.stderr


def test_doctor_says_what_it_found_and_what_it_cannot_see(bmc, run):
    said = run("doctor", "--skip", "pdf", "--skip", "mail").stdout
    assert "5 read; 5 with a slot, 0 with error counters, 4 in 1 RAID volume" in said
    assert "poll the host with the agent too" in said


class TestBesideAnAgent:
    @pytest.fixture
    def host(self, start, home, tmp_path):
        """An md mirror, whose serials the processor cuts to their labels and whose model it renames."""
        host = Host(tmp_path / "host")
        for name, serial, slot in (("sda", SERIALS[0], 7), ("sdb", SERIALS[1], None)):
            host.add(name, samples.sas(serial + "0000C4251234", defects=3), slot=slot)
        host.md("md0", "raid1", ["sda", "sdb"])
        host.bmc = start(server([drive(SERIALS[bay], bay, Model="MB4000FCWDK") for bay in (0, 1)]))
        configure(home, host.bmc.array("bmc", tmp_path), host.array("tank"))
        return host

    @pytest.mark.parametrize("first", [(), ("bmc",), ("tank",)])
    def test_a_disk_stays_one_with_the_agents_place_and_counters(
        self, host, run, listed, rows, tmp_path, monkeypatch, first
    ):
        run("collect", *first)
        run("collect")
        for arrays in (("bmc",), ("tank",), (), ("bmc",)):
            monkeypatch.setattr(clock, "now", lambda now=clock.now: now() + 9 * clock.HOUR)
            run("collect", *arrays)
            found = [
                (d["array"], d["slot"], d["state"], d["reallocated"]) for d in listed().values()
            ]
            assert found == [("tank", "7", "working", 3), ("tank", "1", "working", 3)]
        assert rows("SELECT * FROM events") == []
        assert "note  database" not in run("doctor", "--skip", "pdf", "--skip", "mail").stdout
        if not first:
            run("collect")
            report = verdict_of(run, tmp_path)
            assert report["silent_arrays"] == []

    def test_a_processor_that_is_down_costs_the_agent_nothing_but_its_bay(self, host, run, safety):
        run("collect")
        serial = SERIALS[1] + "0000C4251234"
        assert "slot 1" in safety(serial, "safe")
        host.bmc.resources[STORAGE] = 500
        assert "slot unknown" in safety(serial, "safe")

    def test_the_processors_word_can_fail_a_disk_but_never_hide_its_loss(self, host, run, listed):
        run("collect")
        host.bmc["Drives/0"]["FailurePredicted"] = True
        host.remove("sdb")
        run("collect", status=0)
        first, second = listed().values()
        assert (first["state"], first["reallocated"]) == ("failed", 3)
        assert second["state"] != "working" and second["array"] == "tank"

    def test_the_only_disk_that_both_see_stays_lost_too(self, host, run, listed):
        pull(host.bmc, 0)
        for _ in range(2):
            run("collect")
        host.remove("sdb")
        run("collect")
        lost = listed()[SERIALS[1] + "0000C4251234"]
        assert lost["state"] != "working" and lost["array"] == "tank"

    def test_a_dead_drive_with_no_serial_is_not_a_disk_that_the_agent_still_reads(
        self, host, run, listed
    ):
        run("collect")
        host.bmc["Drives/1"].update(Status=CRITICAL, SerialNumber=None)
        run("collect")
        [failed] = [serial for serial, disk in listed().items() if disk["state"] == "failed"]
        assert failed.startswith("UNKNOWN-bmc")

    def test_a_disk_that_moves_to_another_server_goes_with_it(
        self, host, start, home, tmp_path, run, listed
    ):
        run("collect")
        host.remove("sdb")
        pull(host.bmc, 1)
        other = start(server([drive(SERIALS[1], 5)]))
        configure(
            home, host.bmc.array("bmc", tmp_path), host.array("tank"), other.array("web", tmp_path)
        )
        run("collect")
        moved = listed()[SERIALS[1] + "0000C4251234"]
        assert (moved["array"], moved["slot"]) == ("web", "5")
