"""What holds for every channel that is reached over HTTP, and between channels."""

import pytest

from healthcheck import clock
from healthcheck.notify import alerts, webhook
from healthcheck.notify.delivery import deliver
from healthcheck.service import scheduler
from healthcheck.store import outbox
from tests.processes import until
from tests.service.receiver import SECRET
from tests.service.site import text_of

KINDS = pytest.mark.parametrize("kind", ["chat", "webhook"])


def queue(site, to, *words):
    def letter(word):
        if to.startswith("webhook"):
            return webhook.call(to, "opened", {"title": word}, "A-1")
        alert = alerts.by_chat(site.home.settings, word, word, "", to)
        return outbox.Letter(f"{to} {word}", word, (to,), alert.content, channel="chat")

    with site.home.write() as store:
        outbox.add(store, map(letter, words), clock.now())


def titles(receiver):
    return [body["title"] for body in receiver.taken]


@KINDS
def test_a_refusing_slow_and_restarted_receiver_gets_each_message_once(
    site, receivers, time_travel, kind
):
    def fails(because):
        [problem] = deliver(site.home)
        assert because in problem and SECRET not in problem
        assert deliver(site.home) == []
        time_travel(by=31 * 60)

    time_travel()
    receiver = receivers()
    site.configure(getattr(receiver, kind)(timeout=1))
    queue(site, kind, "one", "two")
    for status in (302, 401, 429, 503):
        receiver.answer = lambda body, status=status: status
        fails(str(status))
    receiver.answer = lambda body: 200
    receiver.awake.clear()
    fails("in time" if kind == "chat" else "did not answer")
    receiver.stop()
    fails("could not be reached")
    receiver.start()
    site.configure(getattr(receiver, kind)())
    assert deliver(site.home) == deliver(site.home, at_once=True) == []
    assert titles(receiver) == ["one", "two"]


@KINDS
def test_the_admins_hear_once_of_a_receiver_that_stays_down(
    site, mail, receivers, time_travel, kind
):
    time_travel()
    receiver = receivers()
    site.configure(getattr(receiver, kind)())
    receiver.stop()
    queue(site, kind, "one", "two")
    for hours, alarms in ((1, 0), (4, 1), (4, 1)):
        time_travel(by=hours * clock.HOUR)
        deliver(site.home)
        assert len(mail.to("admin")) == alarms
    assert f"{kind} is delayed" in text_of(mail.to("admin")[0])


def test_a_mail_server_that_stays_down_is_reported_in_chat(
    site, mail, receivers, run, time_travel, quick_pdf
):
    admins = receivers()
    site.configure(admins.chat(topics=["alerts"]))
    mail.stop()
    run("weekly", status=3)
    time_travel(by=5 * clock.HOUR)
    deliver(site.home)
    assert titles(admins) == ["Storage health: mail is delayed"]


@KINDS
def test_what_waits_follows_a_new_address_and_goes_with_its_receiver(site, receivers, run, kind):
    old, new = receivers(), receivers()
    old.stop()
    site.configure(getattr(old, kind)() + getattr(old, kind)(name="spare"))
    queue(site, kind, "kept")
    queue(site, f"{kind} spare", "dropped")
    assert len(deliver(site.home)) == 2
    site.configure(getattr(new, kind)())
    assert deliver(site.home, at_once=True) == []
    assert titles(new) == ["kept"]
    assert "spare" not in run("jobs").stdout


def test_receivers_that_hang_delay_no_other_in_the_service(site, mail, receivers, monkeypatch):
    hung, alive = receivers(), receivers()
    hung.awake.clear()
    site.configure(hung.chat(name="hung") + hung.webhook() + alive.chat())
    queue(site, "chat hung", "stuck")
    queue(site, "webhook", "stuck")
    monkeypatch.setattr(scheduler, "run_due", lambda home: None)
    monkeypatch.setattr(scheduler, "_OUTBOX_SECONDS", 0.1)
    service = scheduler.Scheduler(site.home)
    service.start()
    try:
        until(lambda: len(hung.tried) == 2)
        with site.home.write() as store:
            outbox.add(store, alerts.to_admins(site.home.settings, "k", "news", ""), clock.now())
        until(lambda: alive.taken and mail.received)
        assert len(hung.tried) == 2 and service.trouble is None
    finally:
        service._timer.shutdown()
