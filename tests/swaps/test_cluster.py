"""Ceph: the cluster's own yes, and one swap at a time across all of its hosts."""

import json
import re
from dataclasses import astuple

import pytest

from collectors.layers import table
from healthcheck.store import raid
from tests.collect.samples import ata, nvme
from tests.collect.standin import Host

OSDS = {0: "sda=A sdc=C", 1: "sdb=B sdc=C"}


@pytest.fixture
def node(rack):
    """A and B hold data, and C the databases of both."""
    rack.fit("ABC")
    for number, disk in enumerate(("sda", "sdb", "sdc", "sdc")):
        rack.host.stack(f"dm-{number}", [disk], f"ceph--vg-osd--{number}", "LVM-1")
    rack.host.ceph(OSDS)
    rack.poll()
    return rack


@pytest.fixture
def peer(node):
    """Another array's host in the same cluster, with D."""
    host = Host(node.folder / "peer")
    host.add("sda", ata("D"))
    host.ceph({2: "sda=D"})
    node.configure(host.array("far"))
    node.poll()
    return host


def questions(host):
    return set(re.findall(r"ok-to-stop ([\d ]+) --", (host.root / "tool-calls").read_text()))


def group_of(rack):
    with rack.home.read() as store:
        [group] = next(s.groups for s in raid.states(store, rack.now + 9) if s.layer == "ceph")
    return group


def test_the_cluster_is_asked_about_all_the_osds_of_a_disk_together(node):
    assert questions(node.host) == {"0", "1", "0 1"}
    node.host.ceph(OSDS, answers={"0 1": 16, "1": 11})
    assert [node.answer(serial) for serial in "ABC"] == ["safe", "unchecked", "wait"]


@pytest.mark.parametrize(
    ("states", "answer", "state"),
    [
        ("active+clean active+clean+scrubbing+deep", "safe", "optimal"),
        ("active+clean active+remapped+backfilling", "wait", "optimal"),
        ("active+recovering+degraded", "wait", "rebuilding"),
        ("active+undersized+degraded", "wait", "degraded"),
        ("active+clean+inconsistent", "wait", "optimal"),
        ("active+clean+something_new", "wait", "optimal"),
        ("active+clean incomplete", "wait", "failed"),
        ("stale+active+clean", "unchecked", "unknown"),
    ],
)
def test_a_yes_is_not_enough_while_data_is_out_of_place(node, states, answer, state):
    node.host.ceph(OSDS, states=states)
    assert (node.answer("A"), group_of(node).state) == (answer, state)


def test_a_stopped_osd_is_one_exposure_and_no_failure(node, peer):
    node.host.ceph(OSDS, down=[0])
    peer.ceph({2: "sda=D"}, down=[0])
    node.poll()
    assert "osd.0 is down" in node.check("D")[1]
    assert (node.failed(), node.work(), node.news()) == ("", {}, ["exposed"])
    node.host.ceph(OSDS, down=[0], out=[0])
    assert node.answer("A") == "safe"


@pytest.mark.parametrize("end", ["pulled", "broken"])
def test_a_dead_disk_is_work_and_is_cleared_once_the_cluster_has_recovered(node, end):
    if end == "pulled":
        node.pull("A")
    else:
        node.host.answer("sda", ata("A"), "broken")
    node.host.ceph(OSDS, down=[0])
    node.poll()
    assert node.work() == {"A": ("failed", "wait")}
    node.host.ceph(OSDS, down=[0], out=[0])
    assert node.answer("A") == "safe"


def test_a_disk_that_died_before_the_first_poll_is_work(rack):
    rack.fit("AB")
    rack.host.answer("sda", ata("A"), "broken")
    rack.host.ceph({0: "sda=A", 1: "sdb=B"}, down=[0], out=[0])
    rack.poll()
    assert rack.work() == {"A": ("failed", "safe")}


def test_a_hold_covers_the_cluster_across_arrays(node, peer):
    assert node.check("A")[0] == "safe"
    answer, said = node.check("D", by="bob")
    assert (answer, "ann has held its group" in said) == ("wait", True)
    node.pull("A")
    node.poll()
    assert "is short of osd.0" in node.check("D", by="bob")[1]


def test_only_one_disk_of_a_cluster_has_its_turn(node, peer):
    node.host.add("sda", ata("A", passed=False))
    peer.add("sda", ata("D", passed=False))
    node.poll()
    assert sorted(answer for _, answer in node.work().values()) == ["safe", "wait"]


@pytest.mark.parametrize("pool", [{"size": 2}, {"size": 5, "erasure_code_profile": "4+1"}])
def test_a_disk_is_emptied_first_if_its_other_copies_may_be_on_failed_disks(node, peer, pool):
    node.host.add("sda", ata("A", passed=False))
    peer.add("sda", ata("D", passed=False))
    node.host.ceph(OSDS, pool=pool)
    peer.ceph({2: "sda=D"}, pool=pool)
    node.poll()
    answer, said = node.check("A")
    assert (answer, "D failed" in said, "ceph osd out osd.0" in said) == ("wait", True, True)
    node.host.ceph(OSDS, pool=pool, out=[0])
    assert node.answer("A") == "safe"


def test_a_volume_that_this_cluster_does_not_account_for_is_never_cleared(node):
    node.host.stack("dm-7", ["sda"], "ceph--vg-other", "LVM-1")
    answer, said = node.check("A")
    assert (answer, "holds Ceph data that is not in use here" in said) == ("unchecked", True)


def test_a_stopped_osd_is_never_tied_to_a_disk_by_its_old_name(rack):
    rack.fit("AB")
    rack.host.ceph({0: "sda=", 1: "sdb="}, down=[0], out=[0])
    rack.poll()
    assert [rack.answer(serial) for serial in "AB"] == ["unchecked", "safe"]


def test_a_cluster_that_does_not_answer_clears_nothing(node):
    node.host.tool("ceph", {"*": ("timed out", 1)})
    assert node.answer("A") == "unchecked"


@pytest.mark.parametrize(
    ("metadata", "offline", "replace"),
    [
        ({}, "sudo systemctl stop ceph-osd@0", []),
        ({"container_image": "x"}, "sudo ceph orch daemon stop osd.0", ["0 --replace"]),
        ({"container_image": "x", "pod_name": "y"}, "", []),
    ],
)
def test_the_commands_suit_the_way_that_the_osd_is_run(node, metadata, offline, replace):
    node.host.ceph(OSDS, **metadata)
    node.poll()
    group = group_of(node)
    found = astuple(table.commands("ceph", group, group.members[0]))
    assert (found[0], "".join(found[1])) == (("sudo ceph osd out osd.0",), offline)
    assert [line.partition(" rm ")[2] for line in found[2]] == replace


class TestRealOutput:
    @pytest.fixture
    def text(self, shared):
        return lambda name: (shared / "data/sources/ceph" / name).read_text()

    def seats(self, rack):
        rack.poll()
        with rack.home.read() as store:
            by_id = dict(store.rows("SELECT id, serial FROM disks"))
        return {(m.name, by_id[m.disk_id]) for m in group_of(rack).members}

    def test_metadata_finds_disks_under_new_names(self, rack, text):
        metadata = text("cephctl__osd-metadata.json")
        serials = re.findall(r'"device_ids": ".*_(\w+)"', metadata)
        rack.host.add("sdq", ata(serials[0]))
        rack.host.add("nvme4", nvme(serials[1]))
        rack.host.write("sys/block/nvme4n1/size", "9")
        rack.host.ceph({})
        rack.host.write("answers/ceph.1", metadata)
        assert self.seats(rack) == {("osd.0", serials[0]), ("osd.1", serials[1])}

    def test_the_device_list_gives_every_osd_of_a_disk(self, rack, text):
        listed = text("cephctl__device-ls.json")
        expected = set()
        for letter, device in zip("abc", json.loads(listed), strict=True):
            serial = device["devid"].split("_")[1]
            rack.host.add(f"sd{letter}", ata(serial))
            expected |= {(daemon, serial) for daemon in device["daemons"]}
        rack.host.ceph({})
        rack.host.write("answers/ceph.2", listed)
        assert self.seats(rack) == expected
        assert questions(rack.host) == {"7 8", "4 5"}

    @pytest.mark.parametrize("name", ["rook__lvm-list.json", "rook__lvm-list_two-clusters.json"])
    def test_volume_tags_place_only_this_clusters_osds(self, rack, text, name):
        parts = [part for parts in json.loads(text(name)).values() for part in parts]
        cluster = parts[0]["tags"]["ceph.cluster_fsid"]
        own = [part for part in parts if part["tags"]["ceph.cluster_fsid"] == cluster]
        rack.fit("ABCD")
        rack.host.ceph({})
        dump = [
            {"osd": int(p["tags"]["ceph.osd_id"]), "uuid": p["tags"]["ceph.osd_fsid"]} for p in own
        ]
        osds = [osd | {"up": 1, "in": 1} for osd in dump]
        rack.host.write("answers/ceph.0", json.dumps({"osds": osds}))
        rack.host.tool("ceph-volume", {"lvm list *": text(name)})
        assert self.seats(rack) == {
            (f"osd.{part['tags']['ceph.osd_id']}", part["devices"][0][-1].upper()) for part in own
        }

    @pytest.mark.parametrize(
        ("name", "status", "answer"),
        [
            ("cephpr__ok-to-stop_yes.json", 0, "safe"),
            ("rook__ok-to-stop_no.json", 16, "wait"),
            ("rook__ok-to-stop_no.json", 0, "wait"),
            ("rookissue__ok-to-stop_no_nautilus.stderr.txt", 16, "wait"),
        ],
    )
    def test_each_releases_answer(self, node, text, name, status, answer):
        node.host.ceph(OSDS, answers={"0": status})
        node.host.write("answers/ceph.4", text(name))
        assert node.answer("A") == answer
