"""Bays that the kernel knows where there is no SES enclosure."""

from healthcheck.store import conflicts
from tests.collect.layouts import add_disks, controller
from tests.collect.samples import nvme

SHELF = "0x500605b00a0b0c00"


def plug(host, name, number, bay, enclosure=SHELF):
    host.adapter(name, f"0/port-0:{number}/end_device-0:{number}", "mpt3sas")
    host.write(f"sys/class/sas_device/end_device-0:{number}/bay_identifier", str(bay))
    host.write(f"sys/class/sas_device/end_device-0:{number}/enclosure_identifier", enclosure)


def slot_in(host, number, slot):
    host.add(f"nvme{number}", nvme(f"N{number}"))
    host.write(f"sys/class/nvme/nvme{number}/address", f"0000:5{number}:00.0")
    host.write(f"sys/bus/pci/slots/{slot}/address", f"0000:5{number}:00")


def places(seen):
    return {s: (d["enclosure"], d["slot"]) for s, d in seen.disks.items() if d["slot"]}


def test_an_adapter_places_the_disks_that_no_enclosure_does(host, run, seen):
    add_disks(host, 4)
    plug(host, "sda", 0, 5)
    plug(host, "sdb", 1, 6, "0x0000000000000000")
    plug(host, "sdc", 2, -1)
    plug(host, "sdd", 3, 7, "0x5001")
    host.seat("sdd", 9, "0x5001")
    run("collect")
    assert places(seen) == {"S1": (SHELF, "5"), "S4": ("0x5001", "9")}


def test_an_adapter_that_gives_two_disks_one_bay_is_believed_about_none(host, run, seen):
    add_disks(host, 3)
    for number, (name, bay) in enumerate({"sda": 0, "sdb": 0, "sdc": 1}.items()):
        plug(host, name, number, bay)
    run("collect")
    assert places(seen) == {}


def test_an_adapter_and_its_tool_must_agree(host, home, run, seen):
    add_disks(host, 2)
    plug(host, "sda", 0, 0)
    plug(host, "sdb", 1, 7)
    host.storcli(*controller("RAID1", [[(0, "Onln", "S1"), (1, "Onln", "S2")]]))
    run("collect")
    assert places(seen) == {"S1": ("SK01:e252", "0")}
    assert "start locate" in seen.locate("S1")
    with home.read() as store:
        assert "disk S2 is placed in" in conflicts.sentences(store)[0]


def test_nvme_disks_have_the_pci_slots_that_are_named_once(host, run, seen):
    for number, slot in enumerate(("160", "3", "3-1")):
        slot_in(host, number, slot)
    host.write("sys/bus/pci/slots/160/attention", "0")
    run("collect")
    assert places(seen) == {"N0": ("localhost:pci", "160")}
    assert seen.locate("N0") == "echo 1 | sudo tee /sys/bus/pci/slots/160/attention"


def test_the_inventory_names_a_bay_better_than_a_pci_slot_does(host, tmp_path, run):
    slot_in(host, 0, "160")
    run("collect")
    (tmp_path / "inventory.csv").write_text("serial,array,slot\nN0,tank,4\n")
    run("inventory", tmp_path / "inventory.csv")
    said = run("check", "N0", status=1).stdout
    assert ("slot 4" in said, "in doubt" in said) == (True, False)


def test_a_pci_slot_is_not_given_as_the_bay_until_someone_has_compared_them(host, home, run):
    slot_in(host, 0, "160")
    run("collect")
    assert "bay unknown (PCI slot 160)" in run("check", "N0", status=1).stdout
    with home.config_file.open("a") as config:
        config.write('[[enclosures]]\nid = "*:pci"\nslot_offset = -160\n')
    assert "localhost:pci, slot 0\n" in run("check", "N0", status=1).stdout
