"""Seeded damage to text and JSON, and what must hold of every parser's answer to it."""

import json
import re
from datetime import UTC

import orjson

from collectors.counters import COUNTERS
from collectors.errors import InputError
from collectors.layers.contract import LayerOutput
from collectors.layers.members import survey
from collectors.layers.table import LAYERS
from collectors.records import COUNTER_LIMIT
from collectors.smartctl.saved import read_reports, taken_at
from collectors.topology import Topology
from collectors.zones import Zones

ODD_VALUES = [None, True, -1, 0, 2**63, 10**40, 1.5, "", "x" * 900, "²", "\ud800", [], [[]], {}]
ODD_VALUES += [{"value": {}}, [None, 1], "0", "DRIVE", ":"]
ODD_TEXT = ["", " ", "\n", ":", "-1", "9" * 5000, " " * 3000, "\0", "\t", "٣", "0x", "---", "(F)"]
ODD_TEXT += ["\n" * 3000, "{", "1 " * 2000, "[0/0] []"]


def damage_tree(random, document):
    for _ in range(random.randint(1, 4)):
        node = document
        while node and isinstance(node, dict | list):
            key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or random.random() < 0.25:
                node[key] = json.loads(json.dumps(random.choice(ODD_VALUES)))
                break
            node = node[key]
    return document


def damage(random, text):
    if text.startswith("{") and random.random() < 0.8:
        return json.dumps(damage_tree(random, json.loads(text)))
    pieces = re.split(r"(\s+)", text)
    for _ in range(random.randint(1, 12)):
        pieces[random.randrange(len(pieces))] = random.choice([*ODD_TEXT, random.choice(pieces)])
    text = "".join(pieces)
    return text[: random.randint(0, len(text))] if random.random() < 0.2 else text


def check_report(data):
    try:
        reports = read_reports(data)
    except InputError:
        return
    for report in reports:
        assert (report.identity is not None) == (report.outcome == "read")
        assert report.identity or report.detail
        assert report.counters.keys() <= set(COUNTERS)
        assert all(type(n) is int and 0 <= n < COUNTER_LIMIT for n in report.counters.values())
        orjson.dumps([report.identity, report.attributes, report.detail])
        taken_at(report.local_time, Zones([UTC]), 0)


def check_raid(text):
    # As the agent writes it.
    text = text.encode("utf-8", "replace").decode()
    for name in (layer.names[0] for layer in LAYERS if layer.reader):
        check_layer(LayerOutput(layer=name, outputs=(text,)), Topology())


def check_layer(output, topology):
    found = survey(output, topology)
    orjson.dumps([found.groups, found.drives])
    for group in found.groups or ():
        assert all(member.span < max(1, len(group.tolerates)) for member in group.members)
        if group.state == "optimal" and any(group.tolerates):
            assert not {"missing", "rebuilding", "unknown"} & {m.state for m in group.members}
