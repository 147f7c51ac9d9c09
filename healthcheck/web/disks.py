"""The list of disks, and each disk's page."""

from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, abort, request

from healthcheck.report.biography import Biography, tell
from healthcheck.report.bundle import write_bundle
from healthcheck.report.evidence import TREND_DAYS
from healthcheck.state.disks import Disk
from healthcheck.store import disks
from healthcheck.web.access import READERS, allow
from healthcheck.web.context import reader, view
from healthcheck.web.listing import paged, whole_number
from healthcheck.web.pages.disk import disk_page, twins_page
from healthcheck.web.pages.disks import disks_page
from healthcheck.web.rendering import render

routes = Blueprint("disks", __name__)
_PER_PAGE, _MAX_DAYS = 50, 3660


def with_serial(serial: str) -> list[Disk]:
    """Usually one. Where several share the serial, `?id=` picks one."""
    known = view().report.plan.fleet.disks
    found = [known[disk_id] for disk_id in disks.find(reader(), serial) if disk_id in known]
    if "id" in request.args:
        found = [disk for disk in found if disk.last.id == whole_number(request.args, "id", 1)]
    return found or abort(404, f"No disk has the serial {serial!r}.")


@routes.get("/disks")
@allow(READERS)
def search() -> str:
    index = view().snapshot.index
    found = paged(index.find(request.args), request.args, _PER_PAGE)
    return render(disks_page(index, found, request.args))


@routes.get("/disks/<text:serial>")
@allow(READERS)
def show(serial: str) -> str:
    found = with_serial(serial)
    if len(found) > 1:
        return render(twins_page(found, view().report.plan.fleet))
    days = whole_number(request.args, "days", TREND_DAYS, _MAX_DAYS)
    return render(disk_page(reader(), view(), _life(found[0]), days))


@routes.get("/bundles/<int:disk_id>.zip")
@allow(READERS)
def bundle(disk_id: int) -> Response:
    disk = view().report.plan.fleet.disks.get(disk_id) or abort(404, "There is no such disk.")
    with TemporaryDirectory() as folder:
        write_bundle(reader(), _life(disk), path := Path(folder, "bundle.zip"))
        response = Response(path.read_bytes(), mimetype="application/zip")
    name = "".join(c if c.isascii() and c.isalnum() else "_" for c in disk.last.serial[:80])
    name = f"{'simulated-' * view().report.simulated}warranty-{name}.zip"
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


def _life(disk: Disk) -> Biography:
    """From the snapshot, so that the page agrees with the work list."""
    plan = view().report.plan
    return tell(reader(), plan.fleet, disk, plan.run)
