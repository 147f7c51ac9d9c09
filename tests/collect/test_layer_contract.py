"""What holds of every redundancy layer. A new one adds a builder to BUILDERS."""

import ast
import re
import shlex
import subprocess
import sys
from dataclasses import astuple, replace
from pathlib import Path
from random import Random

import pytest

from collectors import agent
from collectors.capture import read_capture
from collectors.counters import of_kind
from collectors.layers import ceph, table
from collectors.layers.contract import LayerReader
from collectors.layers.members import MAX_SEATS
from collectors.layers.table import BY_NAME, LAYERS
from tests.collect.layouts import (
    add_disks,
    behind,
    controller,
    groups_of,
    mirror,
    smart_array,
    smart_raid,
)
from tests.collect.mutate import check_layer, damage
from tests.collect.samples import sas
from tests.collect.standin import NOON, capture

ROOT = Path(agent.__file__).parent.parent
IMPORTING = ("cli/import_.py", "ingest/formats.py", "ingest/past.py", "ingest/kept.py")


def md_mirror(host, dropped=False, errors=0):
    add_disks(host, 2)
    host.md("md0", "raid1", ["sda1", "sdb1" + "(F)" * dropped])
    host.write("sys/block/md0/md/dev-sda1/bad_blocks", "")
    host.write("sys/block/md0/md/dev-sdb1/bad_blocks", f"2048 {errors}\n" * bool(errors))


def zfs_mirror(host, dropped=False, errors=0):
    add_disks(host, 2)
    state = "FAULTED" if dropped else "ONLINE"
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", f"/dev/sdb {state} 0 0 {errors}"))


def storcli_mirror(host, dropped=False, errors=0):
    host.member(10, sas("S1"))
    host.member(11, sas("S2"))
    drives = [(0, "Onln", "S1"), (1, "Failed" if dropped else "Onln", "S2")]
    health = {0: {"Media Error Count": 0}, 1: {"Media Error Count": errors}}
    host.storcli(*controller("RAID1", [drives], "Dgrd" if dropped else "Optl", health=health))


def ssacli_mirror(host, dropped=False, errors=0):
    behind(host, "hpsa", "S1 S2")
    drives = {1: ("OK", "S1"), 2: ("Failed" if dropped else "OK", "S2")}
    host.tool("ssacli", {"*": smart_array("1", drives, "Interim Recovery Mode" * dropped or "OK")})


def arcconf_mirror(host, dropped=False, errors=0):
    behind(host, "smartpqi", "S1 S2")
    drives = [("Online", "S1", 0), ("Failed" if dropped else "Online", "S2", errors)]
    host.tool("arcconf", {"*": smart_raid("1", drives, "Degraded" if dropped else "Optimal")})


def lvm_mirror(host, dropped=False, errors=0):
    add_disks(host, 2)
    host.lvm("raid1", ["sda1", "sdb1"], "AD" if dropped else "AA", mismatches=(0, errors))


def btrfs_mirror(host, dropped=False, errors=0):
    add_disks(host, 2)
    host.btrfs("raid1", ["sda1", "sdb1" + " MISSING" * dropped], {"sdb1": errors})


def ceph_pair(host, dropped=False, errors=0):
    add_disks(host, 2)
    host.ceph({0: "sda=S1", 1: "sdb=S2"}, down=[1] * dropped)


# Each builds a mirror of S1 and S2, in which S2 may be dropped or have errors.
BUILDERS = {"md": md_mirror, "zfs": zfs_mirror, "storcli": storcli_mirror}
BUILDERS |= {"lvm": lvm_mirror, "btrfs": btrfs_mirror, "ceph": ceph_pair}
BUILDERS |= {"ssacli": ssacli_mirror, "arcconf": arcconf_mirror}
COUNTS_NOTHING = {"ceph", "ssacli"}
# These never say that a disk is at fault.
DROPPED_AS = {"btrfs": "missing", "ceph": "stopped"}


@pytest.fixture(params=[layer.names[0] for layer in LAYERS if layer.reader])
def name(request):
    return request.param


def test_each_module_has_the_same_public_functions(name):
    tree = ast.parse(Path(BY_NAME[name].reader.__file__).read_text())
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    wanted = {word for word in vars(LayerReader) if not word.startswith("_")}
    assert {word for word in defined if not word.startswith("_")} == wanted


@pytest.mark.parametrize("text", ["", "command not found", "{}", '{"Controllers": []}'])
def test_output_that_is_not_recognised_is_never_an_empty_host(name, text):
    assert groups_of(name, text) is None


def test_a_mirror_is_followed_through_errors_a_clearing_and_a_drop(name, host, run, seen):
    def counts(serial):
        return [n for key in of_kind("layer") if (n := seen.disks[serial][key]) is not None]

    BUILDERS[name](host, errors=7)
    run("collect")
    assert set(seen.layers) == {name}
    [group] = seen.layers[name].groups
    assert (group.state, group.tolerates) == ("optimal", () if group.domain else (1,))
    if name not in COUNTS_NOTHING:
        assert [list(seat.errors.values()) for seat in seen.seats(name).values()] == [[], [7]]
        assert (set(counts("S1")), sum(counts("S2"))) == ({0}, 7)
        BUILDERS[name](host)
        run("collect")
        assert set(counts("S2")) == {0}
    BUILDERS[name](host, dropped=True)
    run("collect")
    assert seen.layers[name].groups[0].state == "degraded"
    assert seen.members(name) == [("S1", "active"), ("S2", DROPPED_AS.get(name, "faulty"))]


def test_a_stored_member_has_commands_in_which_every_name_stays_one_word(name, host, run, seen):
    BUILDERS[name](host)
    run("collect")
    [group] = seen.layers[name].groups
    odd = "it's; $(a) b"
    member = replace(group.members[1], name=odd)
    lines = [line for step in astuple(table.commands(name, group, member, odd)) for line in step]
    assert lines or BY_NAME[name].controller
    for line in lines:
        words = shlex.split(line)
        assert words[0] == "sudo"
        assert all(word.endswith(odd) for word in words if "it's" in word or "$" in word)
    group = replace(group, domain="")
    lone = table.commands(name, replace(group, tolerates=(0,)), member)
    assert not (lone.offline or lone.replace)
    assert not any(astuple(table.commands(name, replace(group, tolerates=()), member)))


def test_state_is_read_after_the_last_disk_has_answered(name, host, run, seen):
    BUILDERS[name](host, dropped=True)
    files = ("proc/mdstat", "zpool-status", "controllers.json", "drives.json")
    files = [file for file in files if (host.root / file).exists()]
    files += [f"answers/{file.name}" for file in host.root.glob("answers/*")]
    for file in files:
        host.write(f"{file}.later", (host.root / file).read_text())
    BUILDERS[name](host)
    host.write("meanwhile", "sleep 0.2\n" + "".join(f"mv {file}.later {file}\n" for file in files))
    host.add("sdz", sas("SLOW"), "meanwhile")
    run("collect")
    assert seen.layers[name].groups[0].state == "degraded"


def test_a_reply_that_is_cut_off_leaves_no_state_standing(name, host, tmp_path, run, seen):
    BUILDERS[name](host)
    for at, end, status in ((NOON, None, 0), (NOON + 9, -2, 3), (NOON + 20, None, 0)):
        (tmp_path / "c").write_bytes(b"".join(capture(host, at).splitlines(True)[:end]))
        run("import", tmp_path / "c", status=status)
        assert {state.understood for state in seen.layers.values()} == {end is None}
        assert sum(len(state.groups) for state in seen.layers.values()) == 1


def test_the_agent_sends_it_under_a_name_in_the_table(name, host):
    BUILDERS[name](host)
    assert list(read_capture([capture(host, NOON)]).layers) == [name]


def test_damage_to_any_part_of_its_output_raises_nothing(name, host):
    BUILDERS[name](host, errors=3)
    whole, random = read_capture([capture(host, NOON)]), Random(4)
    output = whole.layers[name]
    for _ in range(300):
        texts = {**dict(enumerate(output.outputs)), **output.files}
        key = random.choice(list(texts))
        texts[key] = damage(random, texts[key]).encode("utf-8", "replace").decode()
        outputs = tuple(texts.pop(number) for number in range(len(output.outputs)))
        check_layer(output.model_copy(update={"outputs": outputs, "files": texts}), whole.topology)


def code_of(file):
    """A source file without its comments and docstrings, which may give examples."""
    if file.suffix != ".py":
        return file.read_text()
    tree = ast.parse(file.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def test_no_layer_is_named_outside_its_module_the_table_and_the_agent():
    sources = {
        file: code_of(file)
        for folder in ("collectors", "healthcheck", "templates")
        for file in (ROOT / folder).rglob("*")
        # A remote volume's model can have a layer's name in it.
        if file.suffix in (".py", ".html", ".txt") and file.parent.name != "smartctl"
    }
    for layer in LAYERS:
        own = {Path(module.__file__) for module in (agent, table, layer.reader) if module}
        # A controller's title is also smartctl's word for the way to its disks.
        title = () if layer.controller else (layer.title,)
        words = "|".join(map(re.escape, (*layer.names, *layer.labels, *title)))
        if layer.reader is ceph:
            # Its stored health metrics are also a format that can be imported.
            own |= {ROOT / "collectors" / name for name in ("ceph_metrics.py", "signs.py")}
            own |= {ROOT / "healthcheck" / name for name in IMPORTING}
        if layer.inner:
            words = layer.title  # Its name alone is that of plain volumes too.
        # Neither a page such as plan.md nor a model such as MD3400.
        named = re.compile(rf"(?<![.a-z])({words})(raid)?(?![a-z0-9])", re.I)
        assert [
            file for file, code in sources.items() if file not in own and named.search(code)
        ] == []


def test_a_layer_with_more_seats_than_the_limit_is_not_understood():
    members = " ".join(f"d{number}[0](F)" for number in range(MAX_SEATS + 1))
    assert groups_of("md", f"Personalities :\nmd0 : active raid0 {members}") is None


def test_the_name_for_local_use_costs_no_heavy_import():
    code = "import sys; from collectors.layers import LOCAL_USE; print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
