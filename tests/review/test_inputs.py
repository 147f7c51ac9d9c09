from datetime import date

import pytest

from collectors.cells import price
from collectors.errors import InputError
from healthcheck.clock import to_day
from healthcheck.home import Home
from healthcheck.store import followups, inventory
from tests.estate import day, on


@pytest.mark.parametrize(
    ("text", "value"),
    [("249.90", 249.9), ("$1,249", 1249), ("1.249,90 EUR", 1249.9), ("€ 80,5", 80.5), ("", None)],
)
def test_prices_are_read_as_people_write_them(text, value):
    assert price(text) == value


@pytest.mark.parametrize("text", ["-5", "1e400", "12 for 3", "1,23,4"])
def test_what_is_no_price_is_refused(text):
    with pytest.raises(InputError):
        price(text)


def test_purchases_and_followups_survive_backup_and_export(site, run, tmp_path):
    site.poll(0, "AB")
    (sheet := tmp_path / "i.csv").write_text(
        "Serial,Slot,Purchase date,Order,Supplier,Unit cost\n"
        "A,0,2024-05-01,PO-7,Acme,$249.90\nB,1,2024-05-01,PO-7,Acme,ask Ann\n"
    )
    assert "'ask Ann' is not a price" in run("inventory", sheet, "--on", on(0), status=3).stderr
    for topic, result in (("bench", "sound"), ("bench", "faulty"), ("claim", "filed")):
        run("record", topic, "A", "--result", result, "--on", on(1), "--reason", "RMA 9")
    run("export", tmp_path / "export")
    run("backup", tmp_path / "backup.zip")
    imported, restored = Home(tmp_path / "imported"), Home(tmp_path / "restored")
    for _ in "12":
        run("import", tmp_path / "export", at=imported)
    run("restore", tmp_path / "backup.zip", at=restored)
    for home in (imported, restored):
        with home.read() as store:
            listed = inventory.as_of(store, day(1))
            assert listed["A"][-3:] == ("PO-7", "Acme", 249.9)
            assert listed["A"].purchase_date == to_day(date(2024, 5, 1))
            assert (listed["B"].slot, listed["B"].unit_cost) == ("1", None)
            assert [f.result for f in followups.every(store)] == ["sound", "faulty", "filed"]
        assert "warranty claim filed" in run("disk", "A", at=home).stdout


def test_a_followup_needs_a_fitting_result_and_can_be_taken_back(site, run):
    site.poll(0, "A")
    run("record", "bench", "A", status=2)
    run("record", "failed", "A", "--result", "sound", status=2)
    assert "faulty, sound" in run("record", "vendor", "A", "--result", "filed", status=1).stderr
    run("record", "vendor", "A", "--result", "sound", "--on", on(1))
    assert "already recorded" in run("record", "vendor", "A", "--result", "sound").stdout
    run("record", "vendor", "A", "--result", "none", "--on", on(3))
    assert [len(followups.standing(site.store, day(n))) for n in (0, 2, 3)] == [0, 1, 0]


def test_a_sites_stock_serves_it_alone_and_orders_count(site):
    site.poll(0, "AB", site="north")
    site.poll(0, "CD", array="a2", site="south")
    kind = {"interface": "SATA", "capacity_tb": 12}
    stock = [kind | {"count": 50, "site": "north"}, kind | {"count": 0, "on_order": 1}]
    spares = site.report(0, {"C": 0.9, "D": 0.9}, stock=stock).spares
    assert [(s.site, s.stock, s.on_order, s.shortfall) for s in spares] == [
        (None, 0, 1, 1),
        ("north", 50, 0, 0),
    ]
