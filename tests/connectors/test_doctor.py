import sys

from tests.support.http_server import Answer
from tests.support.project import stamp

NOW = ["--now", stamp("10:10")]


def web(**settings):
    return {"name": "web", "type": "file", "path": "logs/web.jsonl", "labels": ["service"], **settings}


def test_a_healthy_project_shows_a_few_masked_events_and_writes_nothing(project):
    project.log("10:00", "10:10", 2, service="cart", message="mail sent to ann@example.com")
    project.catalog({"sources": [web()]})

    output = project.cli("doctor", *NOW).stdout

    assert "ok       source web: 20 events in the last 1h" in output
    assert output.count("service=cart | mail sent to [email:") == 3
    assert sorted(path.name for path in project.root.iterdir()) == ["catalog", "logs"]


def test_stale_logs_and_fields_that_no_event_has_are_warned_about(project):
    project.log("05:00", "05:10", 1, service="cart")
    project.catalog({"sources": [web(labels=["service", "pod"], measures=["took"])]})

    [check] = project.json("doctor", *NOW)["checks"]

    assert check["ok"] and len(check["events"]) == 3
    assert [warning.split(";")[0] for warning in check["warnings"]] == [
        "nothing since 2027-01-02T05:09:00Z",
        "no event has the label pod",
        "no event has a number for took",
    ]


def test_every_failure_is_reported_and_none_stops_another(project, server, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "open-sesame-123")
    server.route("GET", "/good/models", lambda _: {"data": [{"id": "small"}]})
    server.route("GET", "/bad/models", lambda _: Answer(401, {"error": "unknown key open-sesame-123"}))
    provider = {"kind": "openai_compatible", "api_key_env": "LOCAL_KEY", "default_model": "large"}
    project.log("10:00", "10:10", 1, service="cart")
    project.catalog(
        {
            "sources": [web(), {"name": "pods", "type": "loki", "url_env": "LOKI_URL", "query": "{}"}],
            "providers": [{"name": name, "base_url": f"{server.url}/{name}", **provider} for name in ("good", "bad")],
            "mcp_servers": [{"name": "dead", "command": [sys.executable, "-c", "pass"], "tools": ["look"]}],
            "agents": [{"name": "triage", "provider": "good", "mcp_servers": ["dead"]}],
        }
    )

    report = project.json("doctor", *NOW, exit_code=1)

    checks = {check["name"]: check for check in report["checks"]}
    assert {name for name, check in checks.items() if not check["ok"]} == {"LOKI_URL", "pods", "bad", "dead"}
    assert {name for name, check in checks.items() if check["ok"]} == {"LOCAL_KEY", "web", "good"}
    assert checks["good"]["warnings"][0].startswith("large is not among them")
    assert "401" in checks["bad"]["detail"] and "open-sesame" not in str(report)


def test_a_log_that_runs_ahead_of_the_clock_is_warned_about(project):
    project.log("09:00", "12:10", 1, service="cart")
    project.catalog({"sources": [web()]})

    [check] = project.json("doctor", *NOW)["checks"]

    assert check["warnings"] == ["has events up to 2027-01-02T12:09:00Z, which is in the future; check `timezone`"]
