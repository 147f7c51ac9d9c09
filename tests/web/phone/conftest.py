"""The dashboard of a polled stand-in host, in one shared browser that is 390 px wide."""

import os
import threading
from urllib.parse import urljoin

import pytest
from werkzeug.serving import make_server

from healthcheck.web.app import create_app
from tests.browser import chromium
from tests.service.site import PASSWORD
from tests.swaps.rack import MINUTE, rack, raid5  # noqa: F401
from tests.web.conftest import add_users

WIDTH, HEIGHT = 390, 800


class Phone:
    """One tab. Each page that it comes to must fit the screen, and log no error."""

    def __init__(self, dashboard, context):
        self.dashboard, self.page, self.complaints = dashboard, context.new_page(), []
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("console", self._note)

    def _note(self, line):
        if line.type == "error" and "status of 4" not in line.text:
            self.complaints.append(line.text)

    def open(self, address):
        self.dashboard.renew()
        self.page.goto(urljoin(self.dashboard.address, address))
        return self.text

    def tap(self, name, role="button"):
        self.dashboard.wait(MINUTE)
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name).first.tap()
        return self.text

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)

    def value(self, label):
        return self.page.get_by_label(label).first.input_value()

    def unfold(self):
        self.page.get_by_text("Record…").first.tap()

    def sign_in(self, name):
        self.fill("Name", name)
        self.fill("Password", PASSWORD)
        return self.tap("Sign in")

    def texts(self, selector):
        return self.page.locator(selector).all_inner_texts()

    def another_tab(self):
        return Phone(self.dashboard, self.page.context)

    @property
    def text(self):
        width, text = self.page.evaluate(
            "[document.documentElement.scrollWidth, document.querySelector('main').innerText]"
        )
        assert (width, self.complaints) == (WIDTH, [])
        if folder := os.environ.get("HEALTHCHECK_SCREENSHOTS"):
            test = os.environ["PYTEST_CURRENT_TEST"].partition("::test_")[2][:24]
            path = f"{folder}/{test}-{len(os.listdir(folder)):03}.png"
            self.page.screenshot(path=path, full_page=True)
        return text


class Dashboard:
    def __init__(self, browser, home, wait):
        self.browser, self.wait, self.contexts = browser, wait, []
        add_users(home, ann="operator", bob="operator", vic="viewer")
        app = create_app(home)
        self.state = app.extensions["healthcheck"]
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.address = f"http://127.0.0.1:{self.server.port}"
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()

    def renew(self):
        """What the service does in the background."""
        self.state.snapshots.refresh()

    def phone(self, name=None, at="/"):
        size = {"width": WIDTH, "height": HEIGHT}
        self.contexts.append(self.browser.new_context(viewport=size, has_touch=True))
        # A test says when an open page looks for news, so that none reloads under it.
        self.contexts[-1].add_init_script("window.setInterval = () => 0")
        phone = Phone(self, self.contexts[-1])
        phone.open(at)
        if name:
            phone.sign_in(name)
        return phone

    def close(self):
        for context in self.contexts:
            context.close()
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def serve(browser, rack):  # noqa: F811
    """Call it once the rack is as the test wants it."""
    served = []

    def wait(seconds):
        rack.now += seconds

    def start(home=None):
        served.append(Dashboard(browser, home or rack.home, wait))
        return served[-1]

    yield start
    for dashboard in served:
        dashboard.close()
