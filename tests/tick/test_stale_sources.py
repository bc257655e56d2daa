"""A source that can be read but brings no events."""

import pytest

from tests.support.http_server import HttpServer
from tests.support.shop import WATCH, WEB, shop, traffic

ON_ERRORS = WATCH | {
    "filters": [{"field": "error", "op": "eq", "value": True}],
    "condition": {"aggregate": "count", "predicate": "> 5", "window": "5m"},
}
NOTIFY = [{"name": "pager", "type": "webhook", "url_env": "HOOK_URL"}]


@pytest.fixture
def hook(monkeypatch):
    with HttpServer() as server:
        server.route("POST", "/hook", lambda _: "ok")
        monkeypatch.setenv("HOOK_URL", f"{server.url}/hook")
        yield server


def told(hook):
    return [event["event"] for request in hook.requests for event in request.json["events"]]


def warned(project, *clocks):
    return [clock for clock in clocks if project.tick(clock)["warnings"]]


@pytest.mark.parametrize("trigger", [WATCH, ON_ERRORS])
def test_a_log_that_was_stale_from_the_start_is_warned_of_on_every_tick_and_told_once(project, hook, trigger):
    shop(project, triggers=[trigger], notify=NOTIFY)
    traffic(project, "04:00", "05:00")

    [warning] = project.tick("10:00")["warnings"]

    assert "web_logs" in warning and "since 2027-01-02T04:59" in warning
    assert "web_logs has had no events since" in hook.requests[0].json["events"][0]["numbers"][0]
    assert warned(project, "10:10", "10:20") == ["10:10", "10:20"]
    assert told(hook) == ["blind"]

    traffic(project, "10:20", "10:30")
    assert warned(project, "10:30") == []
    assert told(hook) == ["blind", "recovered"]


def test_a_live_log_whose_zone_is_an_hour_off_is_told(project, hook):
    shop(project, notify=NOTIFY)
    for clock, start, end in (("10:00", "08:30", "09:00"), ("10:10", "09:00", "09:10")):
        traffic(project, start, end)
        project.tick(clock)

    assert told(hook) == ["blind"]


def test_a_log_that_stays_empty_is_told_after_a_while(project, hook):
    shop(project, notify=NOTIFY)
    project.write("logs/web.jsonl", "")

    assert warned(project, "10:00", "10:30", "11:00") == ["11:00"]
    assert told(hook) == ["blind"]


def test_a_busy_log_that_only_a_condition_watches_is_told_when_it_dies(project, hook):
    shop(project, triggers=[ON_ERRORS], notify=NOTIFY)
    traffic(project, "09:40", "10:15")

    assert warned(project, "10:00", "10:10", "10:20", "10:30", "11:10") == ["11:10"]
    assert told(hook) == ["blind"]


@pytest.mark.parametrize("trigger", [WATCH, ON_ERRORS])
def test_a_quiet_night_on_a_small_log_is_not_told(project, hook, trigger):
    shop(project, triggers=[trigger], notify=NOTIFY)
    project.log("12:05", "17:05", 0.05, service="wiki")

    assert warned(project, "16:10", "16:50", "18:00", "23:00") == []
    assert told(hook) == []


def test_a_sparse_source_is_never_stale(project, hook):
    shop(project, sources=[WEB | {"sparse": True}], notify=NOTIFY)
    traffic(project, "04:00", "05:00")

    assert warned(project, "10:00") == told(hook) == []


def test_a_silence_that_became_an_incident_is_not_told_again_as_blindness(project, hook):
    shop(project, notify=NOTIFY)
    traffic(project, "09:40", "10:00", services=["checkout"])

    assert warned(project, "10:00", "10:10", "12:00", "35:00") == []
    assert told(hook) == ["opened"]
