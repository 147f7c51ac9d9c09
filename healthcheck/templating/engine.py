"""Rendering. A faulty template of the site's is named, and the built-in ones stand in for it."""

import logging
import re
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2.bccache import Bucket

from healthcheck import __version__, clock, words
from healthcheck.config.plan import ReportSettings
from healthcheck.templating.qr import qr_code

OnFault = Callable[[str], object]
log_fault: OnFault = logging.getLogger("healthcheck.templates").error
BUILT_IN = jinja2.PackageLoader("healthcheck.templates", "")
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NO_MACRO = "TemplateModule object' has no attribute"
_FILTERS: dict[str, Callable[..., object]] = {
    "date": clock.to_date,
    "stamp": clock.stamp,
    "brief": words.brief,
    "chance": words.chance,
    "counted": words.count,
    "series": words.series,
    "share": words.share,
    "terabytes": words.terabytes,
    "qr": qr_code,
    "number": "{:,}".format,
}


@dataclass(frozen=True, slots=True)
class Look:
    """The site's settings under `[report]`."""

    name: str
    paper: str
    dashboard_url: str | None


@dataclass(frozen=True, slots=True)
class TemplateFault:
    template: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        where = f"{self.template}, line {self.line}" if self.line else self.template
        return f"{where}: {self.cause}"


class _BytecodeInMemory(jinja2.BytecodeCache):
    """Finding a fault renders many times, and compiling is most of the cost."""

    def __init__(self) -> None:
        self.code: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self.code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key, bucket.checksum] = bucket.code


class Templates:
    """`served` pages link to one another by path, and may carry no inline style.

    `loaded` are the names of the site's own templates that have been used so far.
    """

    def __init__(self, settings: ReportSettings, *, served: bool = False) -> None:
        self.settings, self.served = settings, served
        self.loaded: set[str] = set()
        self._compiled = _BytecodeInMemory()
        self._without = cache(self._environment_without)
        self.built_in = self._environment(BUILT_IN)
        self.own = self._without(frozenset()) if settings.templates else self.built_in

    def render(
        self, name: str, context: Mapping[str, object], on_fault: OnFault = log_fault
    ) -> str:
        folder = self.settings.templates
        if folder is None:
            return _render(self.built_in, name, context)
        if folder.is_dir():
            try:
                return _render(self.own, name, context)
            except Exception:  # A site's template can raise anything.
                causes = "; ".join(map(str, self.faults(name, context)))
        else:
            causes = "it is not a folder"
        fault = f"The built-in templates were used, because report.templates is faulty: {causes}."
        text = _render(self.built_in, name, {**context, "template_fault": fault})
        on_fault(f"{fault} `healthcheck doctor` checks each template in {folder}.")
        return text

    def faults(
        self, name: str, context: Mapping[str, object], known: Collection[str] = ()
    ) -> Iterator[TemplateFault]:
        """The site's templates that keep this one from rendering, apart from those `known`."""
        aside = frozenset(known)
        while error := self._attempt(name, context, aside):
            blamed, line = self._raised_in(error)
            if blamed is None or _NO_MACRO in str(error):
                blamed, line = self._by_elimination(name, context, aside, error) or blamed, None
            if blamed is None or blamed in aside:
                return
            aside |= {blamed}
            yield TemplateFault(blamed, line, _cause(error))

    def source(self, name: str) -> str:
        """A style sheet, script or image, as it is."""
        assert self.own.loader is not None
        return self.own.loader.get_source(self.own, name)[0]

    def _attempt(
        self, name: str, context: Mapping[str, object], aside: frozenset[str]
    ) -> Exception | None:
        try:
            _render(self._without(aside), name, context)
        except Exception as error:
            return error
        return None

    def _by_elimination(
        self, name: str, context: Mapping[str, object], aside: frozenset[str], error: Exception
    ) -> str | None:
        """The site's template without which this error ends. Files of macros are tried first."""
        suspects = sorted(self.loaded - aside, key=lambda s: ("{% macro" not in self.source(s), s))
        ends_it = (
            s for s in suspects if str(self._attempt(name, context, aside | {s})) != str(error)
        )
        return next(ends_it, None)

    def _raised_in(self, error: Exception) -> tuple[str | None, int | None]:
        """The innermost of the site's templates that was running, and its line."""
        folder = self.settings.templates
        assert folder is not None
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            path = Path(frame.filename)
            if path.is_relative_to(folder) and path.suffix != ".py" and path.is_file():
                return path.relative_to(folder).as_posix(), frame.lineno
        return None, None

    def _environment_without(self, aside: Collection[str]) -> jinja2.Environment:
        """The site's templates, with the built-in ones in place of those set `aside`."""
        assert self.settings.templates is not None
        folder = jinja2.FileSystemLoader(self.settings.templates)

        def load(name: str) -> tuple[str, str, Callable[[], bool]] | None:
            if name in aside:
                return None
            if Path(folder.searchpath[0], name).is_file():
                self.loaded.add(name)
            return folder.get_source(self.built_in, name)

        return self._environment(jinja2.ChoiceLoader([jinja2.FunctionLoader(load), BUILT_IN]))

    def _environment(self, loader: jinja2.BaseLoader) -> jinja2.Environment:
        env = jinja2.Environment(
            loader=loader,
            autoescape=jinja2.select_autoescape(["html"]),
            undefined=jinja2.StrictUndefined,
            finalize=_visible,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=self._compiled,
        )
        settings = self.settings
        env.filters.update(_FILTERS)
        env.globals.update(
            site=Look(settings.name, settings.paper, settings.dashboard_url),
            link=self._link,
            served=self.served,
            template_fault=None,
            version=__version__,
        )
        return env

    def _link(self, kind: str = "", name: str = "") -> str | None:
        return page_path(kind, name) if self.served else page_url(self.settings, kind, name)


def page_url(settings: ReportSettings, kind: str = "", name: str = "") -> str | None:
    """A stable address on the dashboard, or None if the site has not said where that is."""
    base = settings.dashboard_url
    return base and base.rstrip("/") + page_path(kind, name)


def page_path(kind: str = "", name: str = "") -> str:
    return f"/{kind}/{quote(name, safe='')}" if name else f"/{kind}"


def _render(env: jinja2.Environment, name: str, context: Mapping[str, object]) -> str:
    text = env.get_template(name).render(context)
    if not text.strip():
        raise jinja2.TemplateError("it gives a blank page")
    return text


def _cause(error: Exception) -> str:
    text = re.sub(r"'(?:\w+\.)*(\w+) object'", r"\1", str(error))
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template {text}"
    return text.replace("TemplateModule has no attribute", "it lacks the macro")[:200]


def _visible(value: Any) -> Any:
    """Control characters in a drive's text cannot hide or reverse what stands beside it."""
    return _INVISIBLE.sub("\ufffd", value) if type(value) is str else value
