import pytest
import yaml

from tests.support.model_server import call, failure, finding, no_op
from tests.support.project import stamp

HEALTHY = {"ago": "40m", "per_minute": 30, "fields": {"service": "checkout", "level": "info", "message": "paid"}}
FAILING = {"ago": "6m", "per_minute": 20, "fields": {"service": "checkout", "level": "error", "message": "no card"}}
CHECKOUT = {"entity": "checkout", "verdict": "investigate"}


def watch(project, source=None, **more):
    source = source or {"type": "file", "path": "logs/web.jsonl"}
    triage = {"name": "triage", "trigger": "watch", "handoffs": [{"verdict": "investigate", "agent": "rca"}]}
    project.catalog(
        {
            "sources": [{"name": "web", "labels": ["service"], **source}],
            "triggers": [{"name": "watch", "sources": ["web"], "key_field": "service", "condition": {"every": "10m"}}],
            "agents": [{**triage, "daily_cap": 200}, {"name": "rca"}],
            **more,
        }
    )


def case(name, *events, expect=(), **more):
    logs = {"logs": {"web": {"events": list(events)}}} if events else {}
    return {"name": name, "now": stamp("10:00"), "expect": list(expect), **logs, **more}


def cases(project, *written):
    project.write("catalog/evals/cases.yaml", yaml.safe_dump({"cases": list(written)}))


def results(project, *args, exit_code=0):
    return project.json("eval", *args, exit_code=exit_code)["models"][0]["cases"]


def test_a_spike_and_a_silence_pass_and_leave_nothing_behind(project):
    watch(project)
    cases(project, case("spike", HEALTHY, FAILING, expect=[CHECKOUT]), case("calm", HEALTHY))

    result = project.cli("eval")

    assert "rules: 2 of 2 cases passed" in result.stdout
    assert result.stderr.splitlines() == ["[1/2] spike", "[2/2] calm"]
    assert [path.name for path in project.root.iterdir()] == ["catalog"]


def test_a_miss_and_a_false_alarm_fail_and_say_what_was_found(project):
    watch(project)
    cases(project, case("wrong entity", HEALTHY, FAILING, expect=[{"entity": "search"}]))

    said = project.cli("eval", exit_code=1).stdout

    assert "FAIL  wrong entity (catalog/evals/cases.yaml:" in said
    assert "missed: search" in said and "false alarm: checkout" in said and "triage said: checkout" in said


def test_an_expectation_may_name_the_verdict_the_agent_and_the_words(project):
    watch(project)
    met = [{"entity": "checkout", "verdict": "RCA", "agent": "rca", "mentions": "No Card"}]
    unmet = [{"entity": "checkout", "verdict": "rca", "agent": "triage"}, {"entity": "checkout", "mentions": "disk"}]
    cases(project, case("spike", HEALTHY, FAILING, expect=met + unmet))

    [result] = results(project, exit_code=1)

    assert len(result["caught"]) == 1
    assert result["missed"] == ["checkout as rca by triage", "checkout mentioning 'disk'"]


def test_an_allowed_entity_is_no_false_alarm_and_a_masked_one_is_written_plainly(project):
    watch(project)
    person = {**FAILING, "fields": {**FAILING["fields"], "service": "ann@example.com"}}
    cases(project, case("two", HEALTHY, FAILING, person, expect=[{"entity": "ann@example.com"}], allow=["checkout"]))

    assert "ann@example.com" not in project.cli("eval", "--json").stdout


def test_logs_come_from_the_source_or_a_path_or_text(project):
    watch(project)
    for file in ("logs/web.jsonl", "saved/outage.jsonl"):
        project.log("09:40", "10:00", 5, file=file, service="checkout")
    project.log("09:55", "10:00", 20, file="saved/outage.jsonl", service="checkout", level="error")
    text = (project.root / "saved/outage.jsonl").read_text()
    cases(
        project,
        case("own"),
        case("path", expect=[CHECKOUT], logs={"web": {"path": "saved/*.jsonl"}}),
        case("text", expect=[CHECKOUT], logs={"web": {"text": text}}),
    )

    assert [result["name"] for result in results(project)] == ["own", "path", "text"]
    assert [result["name"] for result in results(project, "catalog/evals/cases.yaml", "--case", "TEX")] == ["text"]


def test_history_lets_a_case_see_an_outage_that_is_older_than_two_windows(project):
    watch(project)
    lasting = [{**HEALTHY, "ago": "90m"}, {**FAILING, "ago": "25m"}]
    cases(project, case("lasting", *lasting, history="1h", allow=["checkout"]))

    [result] = results(project)

    assert {run["started"] for run in result["runs"]} == {stamp("10:00")}
    assert all(run["agent"] != "rca" for run in result["runs"]), "the handoff is cooling down from the history"


@pytest.mark.parametrize(("logs", "why"), [(True, "the tick saw no event"), (False, "no file matches")])
def test_silence_does_not_pass_when_nothing_was_seen(project, logs, why):
    watch(project, {"type": "file", "path": "logs/web.jsonl", "sparse": True})
    if logs:
        project.log("03:00", "03:10", 5, service="checkout")
    cases(project, case("calm"))

    assert why in project.cli("eval", exit_code=1).stdout


def test_having_no_cases_is_no_failure(project):
    watch(project)

    assert "No cases" in project.cli("eval").stdout
    project.write("catalog/evals/later.yaml", "cases:\n# none yet\n")
    assert project.json("eval")["passed"]
    assert "there is no typo.yaml" in project.cli("eval", "typo.yaml", exit_code=2).stderr


def test_every_mistake_in_the_cases_is_listed_with_its_line(project):
    watch(project)
    project.write(
        "catalog/evals/cases.yaml",
        """\
        cases:
          - name: one
            now: 2027-01-02T10:00:00Z
            logs:
              webb: {text: hello}
              web: {path: ../elsewhere.log}
            expect: [{entity: checkout, verdict: investigat}]
          - name: two
            now: noon
            expcet: []
          - name: one
            now: 2027-01-02T10:00:00Z
            logs: {web: {events: [{ago: 30d, per_minute: 1000, fields: {}}]}}
            expect: []
        """,
    )

    lines = project.cli("eval", exit_code=2).stderr.splitlines()

    wanted = {5: "mean 'web'", 6: "may not read", 7: "mean 'investigate'", 9: "not a time", 10: "mean 'expect'"}
    for line, words in (wanted | {11: "this name too", 13: "over 500,000 events"}).items():
        assert any(said.startswith(f"catalog/evals/cases.yaml:{line}: ") and words in said for said in lines), lines


def test_by_default_no_command_is_run_and_no_model_is_called(project, model_server):
    watch(project, {"type": "command", "command": ["touch", "ran"]}, providers=[model_server.provider()])
    cases(project, case("inline", HEALTHY, FAILING, expect=[CHECKOUT]), case("live"))

    inline, live = results(project, exit_code=1)

    assert inline["passed"] and "because it runs a command" in live["problems"][0]
    assert not model_server.requests and not (project.root / "ran").exists()


def test_a_link_out_of_the_project_is_not_followed(project, tmp_path):
    watch(project)
    (tmp_path / "private.log").write_text("2027-01-02T09:59:00Z ERROR private\n")
    (project.root / "saved.log").symlink_to(tmp_path / "private.log")
    cases(project, case("link", logs={"web": {"path": "*.log"}}))

    assert "may not read" in project.cli("eval", exit_code=2).stderr


def test_a_github_source_keeps_its_labels_when_a_case_stands_in_for_it(project):
    watch(project, {"type": "github", "repo": "acme/shop", "labels": ["workflow"]})
    failed = {"ago": "3m", "fields": {"service": "checkout", "status": "failure", "message": "deploy failed"}}
    cases(project, case("deploy", failed, expect=[CHECKOUT]))

    assert results(project)[0]["passed"]


def test_models_are_compared_on_the_same_cases(project, model_server):
    watch(project, providers=[model_server.provider()])
    cases(project, case("spike", HEALTHY, FAILING, expect=[CHECKOUT]), case("calm", HEALTHY))
    model_server.script(call("conclude", outcome="maybe"), no_op(), finding("checkout"), model="small")
    model_server.script(finding("checkout"), no_op(), model="large")

    models = ["--model", "small", "--model", "scripted/large", "--model", "rules"]
    scores = project.json("eval", *models, "--agent", "triage", exit_code=1)["models"]

    columns = ("model", "caught", "missed", "false_alarms", "malformed_replies", "cost_usd")
    assert [[score[column] for column in columns] for score in scores] == [
        ["scripted/small", 0, 1, 1, 1, pytest.approx(3 * 0.0012)],
        ["scripted/large", 1, 0, 0, 0, pytest.approx(2 * 0.012)],
        ["rules", 1, 0, 0, 0, 0],
    ]


def test_a_model_that_fails_does_not_pass_for_a_silent_one(project, model_server):
    watch(project, providers=[model_server.provider()])
    cases(project, case("calm", HEALTHY))
    model_server.otherwise = failure(401, "bad key")

    assert "bad key" in project.cli("eval", "--model", "catalog", exit_code=1).stdout


def test_a_model_without_a_price_is_not_shown_as_free(project, model_server):
    watch(project, providers=[model_server.provider()])
    cases(project, case("calm", HEALTHY))
    model_server.otherwise = no_op()

    assert "unpriced" in project.cli("eval", "--model", "home-made").stdout


def test_a_model_whose_provider_is_unclear_is_refused(project):
    watch(project)

    assert "write PROVIDER/MODEL" in project.cli("eval", "--model", "small", exit_code=2).stderr
