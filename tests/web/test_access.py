import re

from healthcheck import clock
from healthcheck.service import accounts
from healthcheck.web.app import create_app
from tests.service.site import PASSWORD

OPEN = {"/login", "/login/once", "/healthz", "/assets/1"}


def test_every_route_needs_a_sign_in_and_the_right_role(web):
    nobody, viewer = web.app.test_client(), web.person("viewer")
    reader, agent = web.program("viewer"), web.program("agent", "tank")
    operator = web.program("operator")
    routes = {
        (method, re.sub("<.+?>", "1", rule.rule))
        for rule in web.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert len(routes) > 25
    for method, path in routes:

        def status(client, method=method, path=path):
            return client.open(path, method=method).status_code

        if path in OPEN:
            assert "tank" not in nobody.open(path, method=method).text.lower()
        elif path == "/api/v1/captures":
            assert [status(c) for c in (nobody, viewer, reader, operator)] == [401, 401, 403, 403]
        elif path.startswith(("/api/", "/metrics")):
            assert [status(c) for c in (nobody, viewer, agent)] == [401, 401, 403], path
            assert (status(reader) == 403) == (method == "POST"), path
        else:
            for client in (nobody, operator):
                assert client.open(path, method=method).location.startswith("/login"), path
            acts = path.startswith(("/entries/", "/swaps/1/", "/polls", "/review/followups"))
            assert (status(viewer) == 403) == acts, path
            assert method == "GET" or status(viewer) in (400, 403), "no CSRF token was sent"


def test_a_sign_in_returns_only_to_our_own_pages(web):
    for asked, got in (("/disks/a%252Fb", "/disks/a%2Fb"), ("//example.org", "/"), ("/%5Cx", "/")):
        client = web.app.test_client()
        assert (
            web.post(client, f"/login?next={asked}", name="viewer", password=PASSWORD).location
            == got
        )


def test_guessing_is_limited(web):
    client = web.app.test_client()
    tries = ["wrong"] * 5 + [PASSWORD]
    statuses = [web.post(client, "/login", name="viewer", password=p).status_code for p in tries]
    assert statuses == [401] * 5 + [429]


def test_a_sign_in_ends_on_the_server(web, run, time_travel):
    client = web.person("viewer")
    cookie = client.get_cookie("healthcheck")
    assert cookie.http_only
    web.post(client, "/logout")
    client.set_cookie("healthcheck", cookie.value)
    assert client.get("/").status_code == 302
    viewer, operator, program = web.person("viewer"), web.person("operator"), web.program("viewer")
    run("user", "password", "viewer", input="another long password")
    assert [c.get("/").status_code for c in (viewer, operator)] == [302, 200]
    time_travel(by=25 * clock.HOUR)
    assert [operator.get("/").status_code, program.get("/metrics").status_code] == [302, 401]


def test_users_and_tokens_are_managed_by_command(web, run, home):
    assert "12 to 256" in run("user", "add", "new", input="short", status=1).stderr
    run("user", "add", "new", input=PASSWORD)
    run("user", "add", "NEW", input=PASSWORD, status=1)
    run("user", "role", "new", "operator")
    client = web.person("new")
    assert "Record…" in client.get("/work").text
    run("user", "remove", "new")
    assert client.get("/").status_code == 302
    run("token", "create", "x", "--array", "unknown", status=1)
    secret = run("token", "create", "grafana").stdout.strip()
    assert secret.encode() not in home.database.read_bytes()
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/metrics", headers=headers).status_code == 200
    run("token", "revoke", "grafana")
    assert client.get("/metrics", headers=headers).status_code == 401


def test_single_sign_on_needs_the_proxys_address_and_secret(web, tmp_path):
    (tmp_path / "secret").write_text("s" * 32)
    web.site.configure(
        f'[web]\nproxies = ["127.0.0.2"]\nsso_secret_file = "{tmp_path}/secret"\n'
        'sso_user_header = "X-User"\nsso_groups_header = "X-Groups"\nsso_operator_group = "ops"'
    )
    client = create_app(web.site.home).test_client()

    def get(peer="127.0.0.2", secret="s" * 32, groups="staff"):
        headers = {"X-User": "someone", "X-Groups": groups, "X-Proxy-Secret": secret}
        headers["X-Forwarded-For"] = "127.0.0.2"
        return client.get("/work", headers=headers, environ_base={"REMOTE_ADDR": peer})

    assert [r.status_code for r in (get(), get("127.0.0.1"), get(secret=""))] == [200, 302, 302]
    assert "Record…" not in get().text
    assert "Record…" in get(groups="staff, ops").text


def test_an_empty_home_says_how_to_add_a_user_and_a_guest_link_works_once(home, run):
    app = create_app(home)
    guest = app.test_client()
    assert f"healthcheck --home {home.path} user add" in guest.get("/login").text
    assert guest.get("/healthz").json == {"status": "ok"}
    app.extensions["healthcheck"].guest_keys[accounts.digest("k")] = True
    assert [c.get("/login/once?key=k").status_code for c in (guest, app.test_client())] == [
        303,
        403,
    ]
    for path in ("/", "/work", "/arrays", "/disks", "/model", "/collection", "/reports"):
        assert "No data" in guest.get(path).text
    run("user", "add", "first", input=PASSWORD)
    assert guest.get("/").status_code == 302


def test_a_sign_in_without_its_cookie_says_why_it_failed(web):
    client = web.app.test_client(use_cookies=False)
    refused = web.post(client, "/login", name="viewer", password=PASSWORD)
    assert "did not send the sign-in cookie" in client.get(refused.location).text


def test_a_new_password_lifts_the_lock_out(web, run):
    client = web.app.test_client()
    tries = [web.post(client, "/login", name="viewer", password="wrong") for _ in range(6)]
    assert tries[-1].status_code == 429
    run("user", "password", "viewer", input=PASSWORD + "2")
    assert web.post(client, "/login", name="viewer", password=PASSWORD + "2").status_code == 303


def test_single_sign_on_keeps_the_accents_of_a_name_and_a_group(web, tmp_path):
    (tmp_path / "secret").write_text("s" * 32)
    web.site.configure(
        f'[web]\nproxies = ["127.0.0.1"]\nsso_secret_file = "{tmp_path}/secret"\n'
        'sso_user_header = "X-User"\nsso_groups_header = "X-Groups"\n'
        'sso_operator_group = "\\u00e9quipe"'
    )
    said = {"X-User": "José Solà", "X-Groups": "équipe", "X-Proxy-Secret": "s" * 32}
    headers = {name: text.encode().decode("latin-1") for name, text in said.items()}
    text = create_app(web.site.home).test_client().get("/work", headers=headers).text
    assert "José Solà" in text and "Record…" in text
