"""Forwarded headers count only when they come from a configured proxy."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix

from healthcheck.config.web import WebSettings

THROUGH_PROXY = "healthcheck.through_proxy"


def behind_proxy(app: WSGIApplication, settings: WebSettings) -> WSGIApplication:
    forwarded = ProxyFix(app, x_for=1, x_proto=1)

    def route(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        with suppress(ValueError):
            peer = ip_address(environ.get("REMOTE_ADDR", ""))
            environ[THROUGH_PROXY] = any(peer in network for network in settings.proxies)
        return (forwarded if environ.get(THROUGH_PROXY) else app)(environ, start)

    return route
