"""Simulated output of the redundancy layers, and ways to look at what is made of it."""

import json

from collectors.layers import LOCAL_USE
from collectors.layers.contract import LayerOutput
from collectors.layers.members import survey
from collectors.topology import Topology
from tests.collect.samples import sas, volume

SINGLE, UNKNOWN = ("single", "optimal", (0,)), ("unknown", "unknown", ())


def pool(table, state="ONLINE", scan="none requested"):
    rows = "".join(f"\t{row}\n" for row in table.strip("\n").splitlines())
    header = "\tNAME        STATE     READ WRITE CKSUM\n"
    return (
        f"  pool: tank\n state: {state}\n  scan: {scan}\nconfig:\n\n{header}{rows}\nerrors: none\n"
    )


def mirror(first, second):
    state = "ONLINE" if "ONLINE" in first and "ONLINE" in second else "DEGRADED"
    return pool(f"tank {state} 0 0 0\n  mirror-0 {state} 0 0 0\n    {first}\n    {second}", state)


def controller(level, spans, state="Optl", others=(), health=()):
    """storcli's two replies. A drive is (slot, state, serial), or None for an empty seat.

    `health` has the "State" section of some slots. A drive with no serial has no details.
    """
    blank = {"DG": 0, "Arr": "-", "EID:Slot": "-", "Type": level, "State": state}
    topology, listed, details = [blank], [], {}
    for span, drives in [*enumerate(spans), (None, others)]:
        for drive in drives:
            row = {"DG": 0, "Arr": span, "Type": "DRIVE", "EID:Slot": "-", "State": "Msng"}
            if drive:
                slot, word, serial = drive
                row |= {"EID:Slot": f"252:{slot}", "State": word}
                listed.append({"EID:Slt": f"252:{slot}", "DID": slot + 10, "State": word})
                listed[-1] |= {"DG": "-" if span is None else 0, "Model": "ST12000NM0027   "}
                name = f"Drive /c0/e252/s{slot}"
                if serial:
                    details[name] = [listed[-1]]
                    details[f"{name} - Detailed Information"] = {
                        f"{name} State": dict(health).get(slot, {}),
                        f"{name} Device attributes": {"SN": f"  {serial}"},
                    }
            topology += [row] * (span is not None)
    whole = {"Basics": {"Serial Number": "SK01"}, "TOPOLOGY": topology, "PD LIST": listed}
    status = {"Controller": 0, "Status": "Success"}
    return [
        {"Controllers": [{"Command Status": status, "Response Data": data}]}
        for data in (whole, details)
    ]


def behind(host, driver, serials, device="sda", number=0):
    """A controller's volume, and the disks that smartctl can reach through it."""
    if not (host.sysfs / "block" / device).exists():
        host.add(device, volume(f"V{device}", "ACME", "data"))
        host.adapter(device, number, driver)
    for place, serial in enumerate(serials.split()):
        if serial != "-":
            host.answer(f"{device}.{'0,0,' * (driver == 'aacraid')}{place}", sas(serial))


def smart_array(level, drives, status="OK", notes=""):
    """ssacli's one array. `drives` has (status, serial) or (status, serial, type) by bay."""
    text = f"""Smart Array P420 in Slot 2
   Serial Number: CARD01
   Controller Status: OK

   Array: A
      Status: OK

      Logical Drive: 1
         Fault Tolerance: {level}
         Status: {status}
{notes}
"""
    for bay, (state, serial, *kind) in drives.items():
        text += f"""      physicaldrive 1I:1:{bay}
         Status: {state}
         Drive Type: {kind[0] if kind else "Data"} Drive
         Interface Type: SAS
         Serial Number: {serial}
         Model: SEAGATE ST12000NM0027
         Current Temperature (C): 31
"""
    return text


def smart_raid(level, drives, status="Optimal"):
    """arcconf's one logical device. A drive is (state, serial, media failures)."""
    text = f"""Controllers found: 1
Controller information
   Controller Status : Optimal
   Controller Serial Number : CARD02
Logical device information
Logical Device number 0
   RAID level : {level}
   Status of Logical Device : {status}
"""
    for slot, (state, serial, _) in enumerate(drives):
        if "Spare" not in state:
            text += f"   Segment {slot} : Present (Enclosure:0, Slot:{slot}) {serial}\n"
    text += "Physical Device information\n"
    for slot, (state, serial, errors) in enumerate(drives):
        text += f"""      Device #{slot}
         Device is a Hard drive
         State : {state}
         Reported Channel,Device(T:L) : 0,{slot + 8}({slot + 8}:0)
         Reported Location : Enclosure 0, Slot {slot}(Connector 0)
         Model : ST12000NM0027
         Serial number : {serial}
         Media Failures : {errors}
"""
    return text


def surveyed(layer, *outputs, **more):
    return survey(LayerOutput(layer=layer, outputs=outputs, **more), Topology())


def groups_of(layer, *outputs, **more):
    return surveyed(layer, *outputs, **more).stored()


def shape(groups):
    return [(group.level, group.state, group.tolerates) for group in groups]


def local_use(seen):
    """(shape, note) by serial."""
    state = seen.layers.get(LOCAL_USE)
    return {
        seen.members(LOCAL_USE, index)[0][0]: ((g.level, g.state, g.tolerates), g.note)
        for index, g in enumerate(state.groups if state else ())
    }


def add_disks(host, count):
    for index, letter in enumerate("abcdefgh"[:count], 1):
        host.add(f"sd{letter}", sas(f"S{index}"))


def reply(data, status="Success"):
    """One of storcli's answers."""
    outcome = {"Controller": 0, "Status": status}
    return json.dumps({"Controllers": [{"Command Status": outcome, "Response Data": data}]})


def megaraid(host, replies, tool="storcli64", shown=None, bad_blocks=""):
    """storcli, with `controller`'s replies and what it shows of the volumes."""
    whole, drives = replies
    answers = {"/call show *": json.dumps(whole), "/call/eall/sall *": json.dumps(drives)}
    host.tool(tool, answers | {"/call/vall show all *": reply(shown), "* bbmt *": bad_blocks})
