"""A disk that is not ready has failed, unless it was stopped on purpose."""

from dataclasses import replace

import pytest

from tests.collect.layouts import controller, megaraid
from tests.collect.samples import not_ready, sas


@pytest.mark.parametrize(("qualifier", "failed"), [(2, ""), (3, "A")])
def test_a_sas_disk_that_was_stopped_has_not_failed(rack, qualifier, failed):
    rack.host.add("sda", sas("A"))
    rack.fit("B")
    rack.poll()
    refusal = not_ready("A")
    trace = (
        f" [test unit ready: 00 00 00 00 00 00 ]\n  status=2: sense_key=2 asc=4 ascq={qualifier}\n"
    )
    rack.host.answer("sda", replace(refusal, text=trace + refusal.text))
    rack.poll()
    assert rack.failed() == failed


def test_a_spare_that_its_controller_has_spun_down_has_not_failed(rack):
    rack.host.member(12, sas("C"))
    replies = controller("RAID0", [], others=[(2, "UGood", "C")])
    megaraid(rack.host, replies)
    rack.poll()
    replies[1]["Controllers"][0]["Response Data"]["Drive /c0/e252/s2"][0]["Sp"] = "D"
    megaraid(rack.host, replies)
    rack.host.member(12, not_ready("C"))
    rack.poll()
    assert rack.failed() == ""
