"""From hosts over SSH to a deferral in the browser, through the one `serve` process."""

import re
import subprocess
import sys

from collectors import agent
from healthcheck.service.jobs import JOBS
from healthcheck.store import jobs
from tests.browser import chromium
from tests.collect.samples import ata
from tests.collect.sshd import free_port, sshd  # noqa: F401
from tests.processes import PATIENCE_SECONDS, command, until
from tests.service.site import PASSWORD


def last_job_is_done(home):
    with home.read() as store:
        attempt = jobs.latest(store).get(JOBS[-1].name)
    return attempt and attempt.state == "done"


def test_a_mailed_link_leads_to_a_deferral(site, mail, sshd, run, tmp_path):  # noqa: F811
    port = free_port()
    settings = (
        f'[report]\ndashboard_url = "http://127.0.0.1:{port}"\n[schedule]\nreport_time = "00:00"'
    )
    site.configure(settings, through=sshd.settings)
    run("user", "add", "op", "--role", "operator", input=PASSWORD)
    serve = command(site, "serve", "--port", port)
    with chromium() as browser, subprocess.Popen(serve) as server:
        try:
            until(lambda: mail.received or server.poll() is not None)
            # The jobs that follow the report would make a page reload in the middle of a step.
            until(lambda: last_job_is_done(site.home))
            [message] = mail.to("all")
            assert next(message.iter_attachments()).get_content().startswith(b"%PDF-")
            page, complaints = browser.new_page(viewport={"width": 390, "height": 800}), []
            page.on("console", lambda line: complaints.append(line.text))
            page.set_default_timeout(1000 * PATIENCE_SECONDS)
            page.set_content(message.get_body(["html"]).get_content())
            page.goto(page.get_by_role("link", name="TANK-WORN").get_attribute("href"))
            page.get_by_label("Name").fill("op")
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url("**/disks/TANK-WORN")
            page.locator(".answer .safe").wait_for()
            page.get_by_text("Record…").click()
            page.get_by_label("Reason to defer").fill("change freeze")
            page.get_by_role("button", name="Defer").click()
            page.locator(".verdict", has_text="Deferred until").wait_for()
            assert not complaints

            site.vault.add("sdb", ata("PUSHED"), slot=2)
            (token := tmp_path / "token").write_text(
                run("token", "create", "v", "--array", "vault").stdout
            )
            push = ["--push", f"http://127.0.0.1:{port}", "--token-file", token]
            options = ["--options", run("agent", "--options", "vault").stdout]
            subprocess.run([sys.executable, agent.__file__, *options, *push], check=True)
            assert "PUSHED" in run("disks").stdout

            page.goto(f"http://127.0.0.1:{port}/reports")
            page.get_by_role("button", name="Generate").click()
            page.locator("section", has_text="1 swap is put off").get_by_text(
                "report.pdf"
            ).wait_for()
            # From here on the test says when the page looks for news, so that it cannot reload.
            page.add_init_script("window.setInterval = () => 0")
            page.goto(f"http://127.0.0.1:{port}/work")
        finally:
            server.terminate()
        assert server.wait() == 0
        page.evaluate("check()")
        assert "out of date" in page.get_by_role("alert").inner_text()
    assert re.search(r"deferred until \S+ +op .* change freeze", run("disk", "TANK-WORN").stdout)
