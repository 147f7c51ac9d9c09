"""Follows the links from a processor's root to every drive and volume, a few requests at a time."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

from collectors.errors import ReplyError
from collectors.redfish.client import ROOT, Get
from collectors.smartctl.values import Document, get, items, whole, words

MAX_RESOURCES = 4096
_AT_ONCE = 4
_MAX_LINK = 512
# For each kind of resource, the properties that lead on, and the kind that each leads to.
# A kind that ends in "*" is a collection.
_LEADS = {
    "system": {"Storage": "storage*", "Oem.Hpe.Links.SmartStorage": "smart storage"},
    "storage": {"Drives": "drive", "Volumes": "volume*"},
    "chassis": {"Drives": "drive*", "Links.Drives": "drive"},
    "drive": {"Metrics": "metrics", "Links.Volumes": "volume"},
    "volume": {"Links.Drives": "drive", "Links.DedicatedSpareDrives": "drive"},
    "smart storage": {
        "Links.ArrayControllers": "smart controller*",
        "Links.HostBusAdapters": "smart controller*",
    },
    "smart controller": {
        "Links.PhysicalDrives": "smart drive*",
        "Links.Drives": "smart drive*",
        "Links.LogicalDrives": "smart volume*",
    },
    "smart volume": {
        "Links.DataDrives": "smart drive*",
        "Links.ActiveSpareDrives": "smart drive*",
        "Links.StandbySpareDrives": "smart drive*",
    },
}
# Without one of these, a drive could be missed and then be taken for gone.
_ESSENTIAL = ("system*", "system", "storage*", "storage", "smart controller")


@dataclass(slots=True)
class Tree:
    """`found` has each kind's resources by key, and `absent` those that a link promised in vain.

    `fault` is the first request that failed.
    """

    found: dict[str, dict[str, Document]] = field(default_factory=lambda: defaultdict(dict))
    absent: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    fault: ReplyError | None = None

    def members(self, kind: str, collection: Any) -> list[str]:
        """The keys in a collection, over all its pages."""
        keys: list[str] = []
        pages, seen = links(collection), set()
        while pages and (page := key(pages.pop())) not in seen:
            seen.add(page)
            body = self.found[kind + "*"].get(page)
            keys += map(key, links(get(body, "Members")))
            pages += _next_page(body)
        return keys


def key(link: str) -> str:
    """One spelling for a resource: processors vary the last slash, the case and the host."""
    return link.partition("#")[0].lower().rpartition("/redfish/v1")[2].rstrip("/")


def links(value: Any) -> list[str]:
    found = (get(item, "@odata.id") for item in (value if type(value) is list else [value]))
    return [link[:_MAX_LINK] for link in found if type(link) is str and link]


def _next_page(body: Document | None) -> list[str]:
    link = get(body, "Members@odata.nextLink")
    return [link[:_MAX_LINK]] if type(link) is str and link else []


def walk(fetch: Get) -> Tree:
    tree, asked = Tree(), set[str]()
    running: dict[Future[Document | None], tuple[str, str]] = {}
    pool = ThreadPoolExecutor(_AT_ONCE)

    def ask(kind: str, link: str) -> None:
        if key(link) not in asked:
            asked.add(key(link))
            if len(asked) > MAX_RESOURCES:
                raise ReplyError("damaged", f"it has over the limit of {MAX_RESOURCES:,} resources")
            running[pool.submit(fetch, link)] = kind, key(link)

    try:
        ask("system*", ROOT + "Systems")
        ask("chassis*", ROOT + "Chassis")
        while running:
            done = wait(running, return_when=FIRST_COMPLETED).done.pop()
            for lead in _take(tree, *running.pop(done), done):
                ask(*lead)
    except ReplyError as error:
        tree.fault = tree.fault or error
    finally:
        pool.shutdown(cancel_futures=True)
    return tree


def _take(
    tree: Tree, kind: str, name: str, reply: Future[Document | None]
) -> Iterator[tuple[str, str]]:
    """File one reply, and yield the kind and link of each resource that it leads to."""
    try:
        body = reply.result()
    except ReplyError as error:
        if kind == "metrics":
            return
        if error.outcome not in ("failed", "damaged"):
            raise
        tree.fault = tree.fault or error
        return
    if body is None:
        tree.absent[kind].add(name)
        if kind in _ESSENTIAL or "?" in name:
            tree.fault = tree.fault or ReplyError("damaged", f"it has no {words(name)}")
        return
    tree.found[kind][name] = body
    if kind.endswith("*"):
        yield from ((kind[:-1], link) for link in links(items(body, "Members")))
        yield from ((kind, link) for link in _next_page(body))
    for path, target in _LEADS.get(kind, {}).items():
        value = get(body, *path.split("."))
        yield from (
            (target.rstrip("*") if type(value) is list else target, v) for v in links(value)
        )


def is_short(body: Any, name: str) -> bool:
    """Whether a list has fewer links than the count beside it."""
    return (whole(body, f"{name}@odata.count") or 0) > len(links(items(body, name)))
