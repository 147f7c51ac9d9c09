"""Several weeks through the commands alone."""

import json

from tests.estate import listed, on, read_csv

HEADER = "date,array,serial,model,protocol,medium,enclosure,slot,health,reallocated,pending,uncorrectable,raid_group,raid_level,group_state\n"


def test_a_disk_degrades_is_deferred_worsens_and_is_swapped_while_an_array_comes_and_goes(
    run, home, tmp_path
):
    def live(days, errors, first="SICK", arrays=("east", "west")):
        lines = []
        for today in days:
            for array in arrays:
                for slot in range(6):
                    serial = first if (array, slot) == ("east", 0) else f"{array}{slot}"
                    count = errors(today) if serial == "SICK" else 0
                    lines.append(
                        f"{on(today)} 06:00,{array},{serial},Bulk 12,SATA,hdd,e1,{slot},ok,"
                        f"{8 * count},{8 * count},{count},rg1,raid6,optimal\n"
                    )
        (tmp_path / "export.csv").write_text(HEADER + "".join(lines))
        run("import", tmp_path / "export.csv")

    def week(days):
        run("weekly", "--as-of", on(days))
        folder = home.reports / str(on(days))
        return json.loads((folder / "report.json").read_text()), read_csv(folder / "actions.csv")

    live(range(-6, 1), lambda today: 0)
    report, actions = week(0)
    assert (report["verdict"], actions) == ("No disk needs replacing this week.", [])

    live(range(1, 8), lambda today: 3 * today)
    _, [action] = week(7)
    assert [action[k] for k in ("serial", "action", "safety", "status", "slot")] == [
        "SICK",
        "replace",
        "safe",
        "new",
        "0",
    ]
    assert "0 to 168" in action["reason"]

    run("record", "deferred", "SICK", "--on", on(7), "--until", on(40), "--reason", "change freeze")
    live(range(8, 15), lambda today: 21, arrays=["east"])
    report, actions = week(14)
    assert (actions, report["silent_arrays"]) == ([], ["west"])
    assert report["verdict"].startswith("Incomplete data")
    assert [entry["key"] for entry in report["deferred"]] == [action["key"]]

    live(range(15, 22), lambda today: 3 * today)
    report, [again] = week(21)
    assert (again["key"], again["opened"], report["silent_arrays"]) == (
        action["key"],
        str(on(7)),
        [],
    )

    live(range(22, 29), lambda today: 0, first="FRESH")
    report, actions = week(28)
    assert (actions, report["last_week"]["done"]) == ([], 1)
    assert (listed(run)["SICK"]["state"], listed(run)["SICK"]["failed_on"]) == ("replaced", None)
