"""One poll of one management processor."""

import threading
from urllib.parse import urlsplit

from collectors.endpoint import Endpoint
from collectors.errors import ReplyError
from collectors.redfish.client import logged_in
from collectors.redfish.drives import read_drives
from collectors.redfish.volumes import read_groups
from collectors.redfish.walk import Tree, is_short, walk
from collectors.remote import RemoteHost, without_clones
from collectors.smartctl.values import words

_NO_DRIVES = (
    "it lists no drives; its storage controllers may need newer firmware or a licence, "
    "or else use the agent"
)


def poll(endpoint: Endpoint, stop: threading.Event) -> RemoteHost:
    try:
        with logged_in(endpoint, stop) as fetch:
            tree = walk(fetch)
    except ReplyError as error:
        return RemoteHost(endpoint.url, error.outcome, str(error), groups=None)
    return read_tree(endpoint.url, tree)


def read_tree(url: str, tree: Tree) -> RemoteHost:
    if why := _not_running(tree):
        return RemoteHost(url, "not running", why, groups=None)
    drives = read_drives(tree, urlsplit(url).netloc)
    disks = without_clones({drive.disk.address: drive.disk for drive in drives.values()}.values())
    if tree.fault:
        return RemoteHost(url, tree.fault.outcome, str(tree.fault), disks, None)
    if not disks:
        return RemoteHost(url, "failed", _NO_DRIVES, groups=None)
    if any(is_short(storage, "Drives") for storage in tree.found["storage"].values()):
        return RemoteHost(url, "damaged", "it counts more drives than it lists", disks, None)
    return RemoteHost(url, disks=disks, groups=read_groups(tree, drives))


def _not_running(tree: Tree) -> str:
    """A processor goes on showing a server's drives as they last were, or shows only some."""
    for system in tree.found["system"].values():
        if (power := words(system, "PowerState")) not in ("", "On"):
            return f"its power is {power}, so what it shows of the drives is old"
        search = words(system, "Oem", "Hpe", "DeviceDiscoveryComplete", "DeviceDiscovery")
        if search in ("Busy", "Initial", "vAuxDeviceDiscoveryComplete"):
            return "the server is starting, and has not found all its drives yet"
    return ""
