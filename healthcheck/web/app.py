"""The Flask application: its guards, its headers and its errors."""

import logging

from flask import Flask, Response, abort, flash, make_response, request
from flask.typing import ResponseReturnValue
from flask_login import LoginManager
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, InternalServerError
from werkzeug.routing import BaseConverter

from collectors.errors import HealthcheckError
from healthcheck.home import Home
from healthcheck.service.accounts import cookie_secret
from healthcheck.service.locks import BusyError
from healthcheck.service.prompt_polls import PromptPolls
from healthcheck.service.requested import Requests
from healthcheck.service.scheduler import Scheduler
from healthcheck.store.database import StoreError
from healthcheck.templating.engine import Templates
from healthcheck.web import (
    access,
    api,
    archive,
    disks,
    login,
    overview,
    review,
    swaps,
    tickets,
    unsent,
    work,
)
from healthcheck.web.context import Shared, close_reader, shared
from healthcheck.web.pages.frame import ErrorPage
from healthcheck.web.proxy import behind_proxy
from healthcheck.web.rendering import render
from healthcheck.web.snapshot import Snapshots

MAX_FORM_BYTES = 64 << 10
_SHORTEST_PROXY_SECRET = 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_ASSETS = {
    "style.css": ("text/css", "base.css", "web/dashboard.css", "web/charts.css", "web/review.css"),
    "live.js": ("text/javascript", "web/live.js", "web/charts.js"),
    "icon.svg": ("image/svg+xml", "web/icon.svg"),
}


class _AnyText(BaseConverter):
    """A serial or an array's name may hold slashes, even at its start."""

    regex = ".+"
    part_isolating = False


def create_app(home: Home, scheduler: Scheduler | None = None) -> Flask:
    settings = home.settings
    app = Flask(__name__, static_folder=None)
    with home.write() as store:
        app.secret_key = cookie_secret(store)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_FORM_BYTES,
        SESSION_COOKIE_NAME="healthcheck",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=(settings.report.dashboard_url or "").startswith("https:"),
        WTF_CSRF_TIME_LIMIT=None,
        PROXY_SECRET=_proxy_secret(home),
    )
    templates = Templates(settings.report, served=True)
    state = Shared(home, Snapshots(home), Requests(home), templates, scheduler, PromptPolls(home))
    app.extensions["healthcheck"] = state
    app.url_map.converters["text"] = _AnyText
    app.url_map.merge_slashes = False
    for module in (login, overview, disks, work, swaps, archive, api, tickets, review):
        app.register_blueprint(module.routes)
    app.add_url_rule("/assets/<name>", view_func=asset)
    people = LoginManager(app)
    people.user_loader(access.from_cookie)
    people.request_loader(access.from_proxy)
    app.before_request(access.guard)
    forms = CSRFProtect(app)
    forms.exempt(api.routes)
    forms.exempt(tickets.routes)
    app.after_request(_add_headers)
    app.teardown_appcontext(close_reader)
    app.register_error_handler(Exception, _explain)
    app.wsgi_app = behind_proxy(app.wsgi_app, settings.web)  # type: ignore[method-assign, assignment]
    return app


@access.allow(access.ANYONE)
def asset(name: str) -> Response:
    kind, *sources = _ASSETS.get(name) or abort(404)
    return Response("\n".join(map(shared().templates.source, sources)), mimetype=kind)


def _proxy_secret(home: Home) -> bytes:
    file = home.settings.web.sso_secret_file
    secret = file.read_bytes().strip() if file else b""
    if file and len(secret) < _SHORTEST_PROXY_SECRET:
        raise HealthcheckError(f"{file} must hold {_SHORTEST_PROXY_SECRET} characters or more")
    return secret


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["Cache-Control"] = "max-age=600" if request.endpoint == "asset" else "no-store"
    if request.is_secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, CSRFError) and "csrf_token" in request.form:
        return unsent.stale_token()
    if isinstance(error, BusyError) and not access.is_for_programs():
        flash(str(error), "warning")
        return unsent.back_to(request.form.get("next"))
    log, headers = logging.getLogger("healthcheck.web"), []
    if isinstance(error, StoreError):
        # Its message names a path, and whoever asks may not be signed in.
        log.error("%s", error)
        status, text = 503, "The database is busy or cannot be used. Nothing was changed."
    elif isinstance(error, HealthcheckError):
        status, text = 409 if isinstance(error, BusyError) else 400, str(error)
    else:
        if not isinstance(error, HTTPException):
            log.error("%s %r failed", request.method, request.path, exc_info=error)
            error = InternalServerError("Something went wrong. The service's log has the cause.")
        status, text = error.code or 500, error.description or ""
        headers = [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
    title = {403: "Not allowed", 404: "Not found"}.get(status, "That did not work")
    body = {"error": text} if access.is_for_programs() else render(ErrorPage(status, title, text))
    return make_response(body, status, headers)
