"""Prometheus and Alertmanager."""

from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.support import servers
from tests.support.project import at, stamp


@pytest.fixture(scope="module")
def prometheus():
    def latency(job, time):
        return 900 if job == "cart" and time >= at("10:00") else 100 + time.minute % 5

    times = [at("09:00") + timedelta(seconds=30 * n) for n in range(140)]
    samples = [f'latency_ms{{job="{j}"}} {latency(j, t)} {t.timestamp()}\n' for j in ("cart", "search") for t in times]
    with servers.prometheus("".join(samples)) as url:
        yield url


@pytest.fixture
def alertmanager():
    with servers.alertmanager() as url:
        yield url


@pytest.mark.servers
def test_each_point_of_a_range_query_is_a_measure(source, prometheus):
    events = source(type="prometheus", url=prometheus, query='latency_ms{job="cart"}').events("09:58:30", "10:01")

    assert [(event["time"][11:], event["measures"]) for event in events] == [
        ("09:59:00Z", {"value": 104}),
        ("10:00:00Z", {"value": 900}),
    ]
    assert events[0]["labels"] == {"service": "cart", "job": "cart"}


@pytest.mark.servers
@pytest.mark.parametrize(
    "condition", [None, {"aggregate": "avg", "field": "latency", "predicate": "> 500", "window": "5m"}]
)
def test_a_metric_that_jumps_is_a_finding(source, prometheus, condition):
    project = source(type="prometheus", url=prometheus, query="latency_ms", measures=["latency"]).watch(
        "service", condition
    )
    assert [finding["entity"] for finding in project.tick("10:10")["findings"]] == ["cart"]


@pytest.mark.servers
def test_more_points_than_one_query_allows_are_all_read(source, prometheus):
    metric = source(type="prometheus", url=prometheus, query="vector(1)", step="30s")
    assert len(metric.events(at("10:00") - timedelta(days=4), "10:00")) == 4 * 2880


@pytest.mark.servers
def test_not_a_number_is_no_event_and_a_bad_query_says_why(source, prometheus):
    assert source(type="prometheus", url=prometheus, query="latency_ms * 0 / 0").events() == []
    assert "parse error" in source(type="prometheus", url=prometheus, query="sum(").failure()


def test_a_partial_answer_fails_the_source(source, server):
    answer = {"status": "success", "data": {"resultType": "matrix", "result": []}, "warnings": ["store 2 is down"]}
    server.route("GET", "/api/v1/query_range", lambda _: answer)
    assert "only in part: store 2 is down" in source(type="prometheus", url=server.url, query="up").failure()


@pytest.mark.servers
@pytest.mark.parametrize("condition", [None, {"aggregate": "count", "predicate": "> 0", "window": "5m"}])
def test_an_alert_that_began_days_ago_wakes_the_agent_and_a_silenced_one_does_not(source, alertmanager, condition):
    now = datetime.now(UTC).replace(microsecond=0)
    period = {"startsAt": stamp(now - timedelta(days=3)), "endsAt": stamp(now + timedelta(hours=1))}
    labels = [
        {"alertname": "DiskFull", "job": "db", "team": "a,b"},
        {"alertname": "Silenced", "job": "cart", "team": "a,b"},
        {"alertname": "Watchdog", "severity": "none", "team": "a,b"},
        {"alertname": "NotOurs", "job": "search", "team": "c"},
    ]
    alerts = [{"labels": each, "annotations": {"summary": "2% free"}, **period} for each in labels]
    silence = {"matchers": [{"name": "job", "value": "cart", "isRegex": False}], "createdBy": "test", "comment": "-"}
    httpx.post(f"{alertmanager}/api/v2/alerts", json=alerts).raise_for_status()
    httpx.post(f"{alertmanager}/api/v2/silences", json=silence | period).raise_for_status()
    firing = source(type="alertmanager", url=alertmanager, query='{team="a,b", alertname=~".+"}')

    [event] = firing.events(now - timedelta(minutes=5), now)

    assert event["message"] == f"DiskFull is firing since {period['startsAt']}: 2% free"
    assert [finding["entity"] for finding in firing.watch("service", condition).tick(now)["findings"]] == ["db"]
