"""Each page's view and its template."""

from healthcheck.templating.samples import Catalogue
from healthcheck.web.context import shared
from healthcheck.web.pages import (
    archive,
    arrays,
    disk,
    disks,
    frame,
    overview,
    review,
    service,
    swaps,
    work,
)

# These hold no fleet data, and are shown to people who are not signed in.
_BARE = {frame.LoginPage: "login", frame.ErrorPage: "error"}
_TEMPLATES: dict[type, str] = {
    overview.OverviewPage: "overview",
    work.WorkPage: "work",
    work.EntryPage: "entry",
    swaps.SwapPage: "swap",
    arrays.ArraysPage: "arrays",
    arrays.ArrayPage: "array",
    arrays.FormerArrayPage: "former_array",
    disks.DisksPage: "disks",
    disk.DiskPage: "disk",
    disk.TwinsPage: "twins",
    archive.ReportsPage: "reports",
    archive.WeekPage: "week",
    archive.RequestPage: "request",
    review.ModelPage: "model",
    review.ReviewPage: "review",
    service.CollectionPage: "collection",
    **_BARE,
}
CATALOGUE: Catalogue = {
    f"web/{name}.html": {
        "page": kind,
        "frame": frame.Frame,
        "edition": type(None) if kind in _BARE else frame.Edition,
    }
    for kind, name in _TEMPLATES.items()
}


def render(page: object) -> str:
    edition = None if type(page) in _BARE else frame.edition()
    context = {"page": page, "frame": frame.frame(), "edition": edition}
    return shared().templates.render(f"web/{_TEMPLATES[type(page)]}.html", context)
