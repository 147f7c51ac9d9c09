"""No entry is lost without a word, and each can be found and undone."""

from tests.collect.samples import ata
from tests.swaps.rack import DAY


def defer(phone, reason, until=""):
    phone.unfold()
    phone.fill("Reason to defer", reason)
    phone.fill("Until", until)
    return phone.tap("Defer")


def test_a_form_that_outlives_its_sign_in_comes_back_with_its_text(raid5, serve):
    early = serve().phone(at="/disks/C")
    ann = early.another_tab()
    ann.open("/disks/A")
    ann.sign_in("ann")
    other, leaving = ann.another_tab(), ann.another_tab()
    other.open("/disks/B")
    leaving.open("/work")
    raid5.poll(DAY)

    assert "nothing was recorded" in defer(ann, "freeze <b> é")
    assert "Nothing was recorded: your sign-in had expired" in ann.sign_in("ann")
    assert ann.value("Reason to defer") == "freeze <b> é"
    assert "A is recorded as deferred" in ann.tap("Defer")
    assert ann.page.url.partition("?")[0].endswith("/disks/A")

    assert "Nothing was recorded" in defer(other, "no spare")
    assert other.value("Reason to defer") == "no spare"
    assert "C in tank" in early.sign_in("ann")
    assert "You are still signed in" in leaving.tap("Sign out")
    assert "Password" in leaving.tap("Sign out")
    assert "deferred" not in raid5.run("disk", "B").stdout


def test_every_deferral_is_listed_and_can_be_undone_twice_over(raid5, serve):
    raid5.fit("A", passed=False)
    raid5.poll()
    raid5.record("deferred", "A", "C", "--reason", "no spare")
    raid5.host.add("sdc", ata("C", raw={5: 1}), slot=2)
    raid5.poll()
    bob = serve().phone("bob", at="/disks/B")
    said = defer(bob, "freeze", until="2026-02-01")
    assert "cannot end on 2026-02-01" in said and bob.value("Reason to defer") == "freeze"
    bob.fill("Until", "2026-04-01")
    bob.tap("Defer")
    bob.page.reload()
    assert bob.texts(".flash button") == ["Undo"]

    said = bob.open("/work?list=deferred")
    assert "failed, on this week’s list" in said and "rose from 0 to 1" in said
    assert len(bob.texts("section button:text('Undo')")) == 2
    twin = bob.another_tab()
    twin.open("/work?list=deferred")
    for phone in (bob, twin):
        said = phone.tap("Undo")
        assert "is struck out" in said and "freeze" not in said


def test_a_disk_that_a_colleague_replaced_cannot_be_deferred(raid5, serve):
    dashboard = serve()
    ann, bob = dashboard.phone("ann", at="/disks/A"), dashboard.phone("bob", at="/disks/A")
    ann.unfold()
    ann.fill("Note", "RMA 7")
    assert "replaced, by ann: RMA 7" in ann.tap("Mark replaced")
    assert "it was replaced on 2026-03-02 by ann" in defer(bob, "freeze")
    assert "no swap to defer" in raid5.run("record", "deferred", "A", "--reason", "x").output


def test_a_page_that_goes_out_of_date_does_not_cancel_a_form_that_is_on_its_way(raid5, serve):
    ann, held = serve().phone("ann", at="/work"), []
    raid5.poll()
    ann.dashboard.renew()
    ann.page.route("**/logout", lambda route: held.append(route))
    with ann.page.expect_request("**/logout"), ann.page.expect_console_message():
        ann.page.evaluate(
            "document.querySelector('.who button').click(); void check().then(console.log)"
        )
    with ann.page.expect_navigation():
        held[0].continue_()
    assert "Password" in ann.text
