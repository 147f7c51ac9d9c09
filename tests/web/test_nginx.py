"""From a mail to its week: `serve` behind the shipped nginx files, with TLS, all on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests
import trustme
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.collect.sshd import free_port
from tests.service.site import PASSWORD, PolledSite, mail, text_of  # noqa: F401

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
SHIPPED = Path(__file__).resolve().parents[2] / "deploy/nginx"
SECRET = "what only nginx and we know"
GROUPS = {"ann": "staff,storage-ops", "bob": "staff"}
SETTINGS = """
[[email.teams]]
to = ["south@example.org"]
sites = ["south"]
[report]
dashboard_url = "https://127.0.0.1:{port}"
[web]
proxies = ["127.0.0.1"]
sso_user_header = "X-Remote-User"
sso_secret_file = "{folder}/secret"
sso_groups_header = "X-Remote-Groups"
sso_operator_group = "storage-ops"
"""


@Request.application
def sign_on(request):
    """Stands in for oauth2-proxy."""
    if request.path != "/oauth2/auth":
        return Response("Sign on first")
    who = request.cookies.get("sso")
    if groups := GROUPS.get(who):
        return Response("", 202, {"X-Auth-Request-User": who, "X-Auth-Request-Groups": groups})
    return Response("", 401)


@contextmanager
def listening(port, *command):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            deadline = time.monotonic() + 120
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def nginx(folder, port, app_port, sso_port=None):
    """Only the addresses, the paths and the secret differ from what is shipped."""
    sso = (SHIPPED / "sso.conf").read_text().replace(":4180", f":{sso_port}")
    (folder / "sso.conf").write_text(sso.replace("CHANGE-ME", SECRET))
    site = (SHIPPED / "healthcheck.conf").read_text()
    site = re.sub(r"/etc/ssl/\S+pem", f"{folder}/server.pem", site).replace(":8080", f":{app_port}")
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    if sso_port:
        site = re.sub(r"# include \S+;", f"include {folder}/sso.conf;", site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (config := folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {scratch}\n{site} }}"
    )
    return listening(port, NGINX, "-e", "stderr", "-c", config)


@pytest.mark.skipif(NGINX is None, reason="nginx is not installed")
def test_a_mailed_archive_link_opens_behind_nginx(home, tmp_path, mail, run, quick_pdf):  # noqa: F811
    def browser(**cookies):
        session = stack.enter_context(requests.Session())
        session.trust_env, session.verify = False, str(tmp_path / "web-ca.pem")
        session.cookies.update(cookies)
        return session

    def submit(session, page, path, **fields):
        token = re.search(r'name="csrf_token" value="(.+?)"', page.text)[1]
        return session.post(
            base + path, {"csrf_token": token, **fields}, headers={"Referer": page.url}
        )

    port, app_port, authority = free_port(), free_port(), trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "web-ca.pem")
    pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    pem.write_to_path(tmp_path / "server.pem")
    (tmp_path / "secret").write_text(SECRET)
    PolledSite(home, tmp_path, mail).configure(SETTINGS.format(port=port, folder=tmp_path))
    run("user", "add", "local", input=PASSWORD)
    token = {"Authorization": f"Bearer {run('token', 'create', 'prometheus').stdout.strip()}"}
    run("collect")
    run("weekly")

    [whole], [part] = mail.to("all"), mail.to("south")
    assert mail.signed_in == ["robot", "robot"]
    base = f"https://127.0.0.1:{port}"
    bodies = [m.get_body([kind]).get_content() for m in (whole, part) for kind in ("plain", "html")]
    [link] = {re.search(rf"{base}/reports/[\d-]+", body)[0] for body in bodies}
    assert "tank" not in text_of(part).lower()
    attached = next(whole.iter_attachments()).get_content()
    claim = {"X-Remote-User": "eve", "X-Remote-Groups": "storage-ops", "X-Proxy-Secret": SECRET}

    serve = (sys.executable, "-m", "healthcheck", "--home", home.path, "serve", "--no-schedule")
    with ExitStack() as stack:
        stack.enter_context(listening(app_port, *serve, "--port", app_port))
        with nginx(tmp_path, port, app_port):
            local = browser()
            form = local.get(link, headers=claim)
            assert form.url.startswith(f"{base}/login")
            assert "Secure" in form.headers["Set-Cookie"]
            assert "max-age" in form.headers["Strict-Transport-Security"]
            path = form.url.removeprefix(base)
            assert submit(local, form, path, name="local", password=PASSWORD).url == link
            assert local.get(f"{link}/report.pdf").content == attached

        provider = make_server("127.0.0.1", 0, sign_on)
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(provider.shutdown)
        with nginx(tmp_path, port, app_port, provider.port):
            stranger, ann, bob = browser(), browser(sso="ann"), browser(sso="bob")
            assert stranger.get(link, headers=claim).text == "Sign on first"
            assert stranger.get(f"{base}/healthz").ok
            assert stranger.get(f"{base}/metrics", headers=claim).status_code == 401
            assert "TANK-WORN" in stranger.get(f"{base}/metrics", headers=token).text
            assert bob.get(f"{link}/report.pdf").content == attached

            [disk] = stranger.get(f"{base}/api/v1/disks/TANK-WORN", headers=token).json()["disks"]
            entry = {"path": f"/entries/disk/{disk['id']}", "kind": "deferred", "reason": "freeze"}
            bob.headers.update(claim)
            assert submit(bob, bob.get(f"{base}/reports"), **entry).status_code == 403
            assert submit(ann, ann.get(f"{base}/reports"), **entry).ok
    assert re.search(r"deferred until \S+ +ann .* freeze", run("disk", "TANK-WORN").stdout)
