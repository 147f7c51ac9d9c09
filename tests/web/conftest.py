import re

import pytest
from werkzeug.security import generate_password_hash

from healthcheck.service import accounts
from healthcheck.store import users
from healthcheck.web.app import create_app
from tests.service.site import PASSWORD, PolledSite, quick_pdf, time_travel  # noqa: F401


def add_users(home, **roles):
    with home.write() as store:
        for name, role in roles.items():
            # Far too cheap a hash for anything but tests.
            cheap = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
            users.add(store, users.User(name, role, cheap))


class Web:
    def __init__(self, site):
        self.site, self.app = site, create_app(site.home)
        self.state = self.app.extensions["healthcheck"]

    def post(self, client, path, **fields):
        form = client.get("/login", follow_redirects=True).text
        token = re.search(r'name="csrf_token" value="(.+?)"', form)[1]
        return client.post(path, data={"csrf_token": token, **fields})

    def person(self, role):
        client = self.app.test_client()
        assert self.post(client, "/login", name=role, password=PASSWORD).status_code == 303
        return client

    def program(self, role, array=None):
        with self.site.home.write() as store:
            secret = accounts.create_token(store, role, role, array, 1)
        client = self.app.test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
        return client


@pytest.fixture
def web(home, tmp_path, run, quick_pdf):  # noqa: F811
    site = PolledSite(home, tmp_path)
    run("collect")
    run("weekly")
    add_users(home, viewer="viewer", operator="operator")
    return Web(site)
