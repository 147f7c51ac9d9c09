"""Trying each of a site's own templates before a report or a page depends on it."""

from collections.abc import Iterator

import jinja2

from healthcheck.config.plan import ReportSettings
from healthcheck.diagnosis import Diagnosis
from healthcheck.templating.engine import BUILT_IN, TemplateFault, Templates
from healthcheck.templating.samples import Catalogue, contexts
from healthcheck.words import did_you_mean

_SENT_AS_THEY_ARE = (".css", ".js", ".svg")


def inspect_templates(settings: ReportSettings, catalogue: Catalogue) -> Iterator[Diagnosis]:
    """A line for each file in the site's folder."""
    folder = settings.templates
    if folder is None or not folder.is_dir():
        yield "FAIL", f"report.templates: {folder} is not a folder"
        return
    sent, served = Templates(settings), Templates(settings, served=True)
    faults: dict[str, TemplateFault] = {}
    for name, types in catalogue.items():
        templates = served if name.startswith("web/") else sent
        for context in contexts(types):
            for fault in templates.faults(name, context, faults):
                faults.setdefault(fault.template, fault)
    built_in = BUILT_IN.list_templates()
    for name in jinja2.FileSystemLoader(folder).list_templates():
        if any(part.startswith((".", "__")) for part in name.split("/")):
            continue
        if name in faults:
            yield "FAIL", f"{faults[name]}. It must change: see docs/templates.md"
        elif name in sent.loaded | served.loaded:
            yield "ok", f"{name} renders"
        elif name in built_in and name.endswith(_SENT_AS_THEY_ARE):
            yield "ok", f"{name} is served as it is"
        elif name in built_in:
            yield "note", f"{name} was not tried, because no template that works uses it"
        else:
            yield "note", f"{name} replaces no built-in template{did_you_mean(name, built_in)}"
