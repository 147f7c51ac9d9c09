from tests.estate import read_csv


def work(client):
    return client.get("/api/v1/actions").json["actions"][0]


def test_a_ticket_and_its_assignee_show_on_every_work_list(web, run, tmp_path):
    jira = web.program("operator")
    path = f"/api/v1/actions/{work(jira)['key']}/ticket"
    assert jira.post(path, json={"ticket": "OPS-7"}).json["assignee"] is None
    assert jira.post(path, json={"assignee": "=Zoë\n<b>"}).json["ticket"] == "OPS-7"
    run("report", "--out", tmp_path / "out")
    [row] = read_csv(tmp_path / "out/actions.csv")
    assert (row["ticket"], row["assignee"]) == ("OPS-7", "'=Zoë <b>")
    printed = (tmp_path / "out/report.pdf").read_text()
    for page in (web.person("viewer").get("/work").text, printed):
        assert "OPS-7, =Zoë &lt;b&gt;" in page
    jira.post(path, json={"assignee": ""})
    assert (work(jira)["ticket"], work(jira)["assignee"]) == ("OPS-7", None)


def test_only_an_operator_names_a_ticket_and_only_for_a_real_key(web):
    viewer, operator = web.program("viewer"), web.program("operator")
    path = f"/api/v1/actions/{work(viewer)['key']}/ticket"
    assert viewer.post(path, json={"ticket": "OPS-7"}).status_code == 403
    assert operator.post("/api/v1/actions/A-0/ticket", json={"ticket": "X"}).status_code == 404
    long = '{"ticket": "' + "x" * 101 + '"}'
    for body in ('{"tikcet": "X"}', '{"ticket": 7}', r'{"ticket": "\ud800"}', "[" * 9999, "", long):
        assert operator.post(path, data=body).status_code == 400
    assert work(viewer)["ticket"] is None
