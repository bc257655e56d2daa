import pytest

from tests.support.model_server import failure, finding
from tests.support.project import stamp
from tests.support.shop import WEB, errors, found, ran, shop, traffic

ALERT = {"name": "alert", "trigger": "rule"}
ONLY_ERRORS = [{"field": "error", "op": "eq", "value": True}]


def watch(project, predicate="> 5", *, cooldown="30m", filters=ONLY_ERRORS, agent=ALERT, more=None, **condition):
    condition = {"aggregate": "count", "predicate": predicate, "window": "5m", **condition}
    trigger = {"name": "rule", "sources": ["web_logs"], "key_field": "service", "condition": condition}
    shop(project, triggers=[trigger | {"cooldown": cooldown, "filters": filters}], agents=[agent], **(more or {}))


def fired(project, clock, **options):
    return [firing["entity"] for firing in project.tick(clock, **options)["firings"]]


def test_a_lasting_outage_wakes_the_agent_once_per_cooldown_and_entity(project):
    watch(project)
    errors(project, "09:00", "10:00", per_minute=10)
    errors(project, "09:15", "09:20", service="search")

    assert fired(project, "09:05") == ["checkout"]
    assert fired(project, "09:20") == ["search"]
    assert fired(project, "09:35") == ["checkout"]


def test_a_burst_between_two_ticks_fires_even_across_minute_boundaries(project):
    watch(project, "> 5")
    traffic(project, "09:00", "11:00")
    for clock in ("10:10:30", "10:11", "10:12", "10:13", "10:14", "10:15:20"):
        project.append("logs/web.jsonl", [{"ts": stamp(clock), "service": "checkout", "level": "error", "msg": "x"}])
    assert fired(project, "10:00") == []

    report = project.tick("11:00")

    assert report["firings"][0]["window"] == {"start": stamp("10:10:21"), "end": stamp("10:15:21")}
    assert [(run["woken_by"], run["entity"]) for run in report["runs"]] == [("trigger", "checkout")]
    assert [entity for entity, _ in found(report)] == ["checkout"]


def test_several_firings_in_one_late_tick_make_one_run_and_cool_down_in_event_time(project):
    watch(project)
    traffic(project, "09:00", "13:00")
    for start, end in (("10:05", "10:06"), ("11:00", "11:01"), ("12:01", "12:02")):
        errors(project, start, end)
    project.tick("10:00")

    assert ran(project.tick("12:00")) == [("alert", "ok")]
    assert fired(project, "12:05") == ["checkout"]


@pytest.mark.parametrize("cooldown", ["0s", "1m"])
def test_the_same_events_never_fire_twice_but_new_ones_do(project, cooldown):
    watch(project, cooldown=cooldown)
    traffic(project, "09:50", "10:10")
    errors(project, "10:00:10", "10:00:50", per_minute=90)
    errors(project, "10:03:10", "10:03:50")

    fires = [bool(fired(project, f"10:0{minute}")) for minute in range(7)]

    assert fires == [False, True, False, False, True, False, False]


def test_late_events_fire_a_position_that_has_passed(project):
    watch(project)
    traffic(project, "09:30", "10:30")
    assert fired(project, "10:00") == []

    errors(project, "09:52", "09:53")

    assert fired(project, "10:10") == ["checkout"]


def test_editing_a_cooldown_takes_effect_at_once(project):
    watch(project, cooldown="6h")
    errors(project, "09:00", "10:00")
    project.tick("09:05")
    assert fired(project, "09:20") == []

    watch(project, cooldown="10m")

    assert fired(project, "09:21") == ["checkout"]


@pytest.mark.parametrize(
    ("aggregate", "holds", "fails"),
    [
        ("count", "== 100", "!= 100"),
        ("sum", ">= 50500", "> 50500"),
        ("avg", "> 504", "> 505"),
        ("min", "<= 10", "< 10"),
        ("max", ">= 1000", "> 1000"),
        ("p50", "> 499", "> 500"),
        ("p95", "> 949", "> 950"),
        ("p99", ">= 990", "> 990"),
    ],
)
def test_each_aggregate_is_exact_at_its_edge(project, aggregate, holds, fails):
    events = ({"ts": stamp(f"09:56:{n}"), "service": "checkout", "duration_ms": 10 * n} for n in range(1, 101))
    project.append("logs/web.jsonl", events)
    field = {} if aggregate == "count" else {"field": "duration_ms"}

    for predicate, expected in ((holds, ["checkout"]), (fails, [])):
        watch(project, predicate, aggregate=aggregate, filters=[], **field)
        assert [firing["entity"] for firing in project.tick("10:00", "--dry-run")["firings"]] == expected


def test_too_few_events_fires_for_an_entity_that_stopped_and_not_for_one_that_began(project):
    watch(project, "< 10", filters=[])
    traffic(project, "09:30", "10:02", services=["checkout"])
    traffic(project, "09:30", "10:30", services=["search"])
    traffic(project, "10:04", "10:30", services=["newcomer"])

    assert fired(project, "10:00") == []
    assert fired(project, "10:10") == ["checkout"]


def test_the_agent_is_handed_the_timeline_of_its_entity_alone(project, any_wire):
    watch(project, agent=ALERT | {"concludes": True}, more={"server": any_wire})
    errors(project, "09:56", "10:00")
    errors(project, "09:59", "10:00", service="search", per_minute=1, message="index is warming up")
    any_wire.script(finding(verdict=None, summary="The database is down."))

    assert found(project.tick("10:00")) == [("checkout", None)]

    brief = any_wire.requests[0].brief
    assert "db connection refused" in brief
    assert "09:57 30/30" in brief
    assert "warming up" not in brief


def test_a_firing_whose_run_failed_is_owed_until_it_runs(project, model_server):
    watch(project, agent=ALERT | {"concludes": True}, more={"server": model_server})
    traffic(project, "09:30", "11:00")
    errors(project, "09:57", "09:59")
    model_server.otherwise = failure(503)
    assert project.tick("10:00", exit_code=1)["unreviewed"][0]["kind"] == "condition"

    model_server.otherwise = finding()
    report = project.tick("10:20")

    assert (report["firings"], found(report)) == ([], [("checkout", "investigate")])
    assert "db connection refused" in model_server.requests[-1].brief
    assert project.tick("10:30")["runs"] == []


def test_a_capped_firing_is_recorded_once_and_fails_every_tick_that_leaves_it_unreviewed(project, model_server):
    watch(project, agent=ALERT | {"concludes": True, "daily_cap": 1}, more={"server": model_server})
    errors(project, "09:57", "09:59", per_minute=60)
    errors(project, "09:57", "09:59", service="search")
    model_server.otherwise = finding()

    first = project.tick("10:00", exit_code=1)
    assert [(run["entity"], run["status"]) for run in first["runs"]] == [("checkout", "ok"), ("search", "capped")]
    assert project.tick("10:10", exit_code=1)["runs"] == []

    watch(project, agent=ALERT | {"concludes": True, "daily_cap": 2}, more={"server": model_server})
    assert found(project.tick("10:20")) == [("search", "investigate")]


def test_muted_events_do_not_fire_and_what_outlasts_the_mute_does(project):
    mute = {"match": {"service": "checkout"}, "from": stamp("09:50"), "until": stamp("10:15")}
    watch(project, more={"mutes": [mute]})
    errors(project, "09:55", "10:30")

    assert [fired(project, clock) for clock in ("10:00", "10:10", "10:20")] == [[], [], ["checkout"]]


def test_trouble_that_runs_into_a_mute_waits_and_trouble_before_it_fires(project):
    watch(project, more={"mutes": [{"match": {"service": name}, "from": stamp("10:08")} for name in ("a", "b")]})
    errors(project, "10:01", "10:02", service="a")
    errors(project, "10:06", "10:10", service="b")
    project.tick("10:00")

    assert [entity for entity, _ in found(project.tick("10:10"))] == ["a"]


def test_events_without_the_key_label_fire_under_their_sources_name(project):
    watch(project)
    traffic(project, "09:50", "10:00")
    project.log("09:56", "09:59", 30, level="error")

    assert fired(project, "10:00") == ["source:web_logs"]


def test_a_long_window_loses_no_event_that_comes_just_after_a_firing(project):
    watch(project, "> 0", cooldown="0s", window="1d")
    project.append(
        "logs/web.jsonl", ({"ts": stamp(clock), "service": "a", "level": "error"} for clock in ("09:00", "10:05:10"))
    )

    assert [fired(project, clock) for clock in ("10:05:05", "10:05:20", "10:40")] == [["a"], ["a"], []]


@pytest.mark.parametrize(("cooldown", "expected"), [("2m", ["checkout"]), ("30m", [])])
def test_late_events_from_before_the_last_firing_fire_once_unless_its_cooldown_covers_them(project, cooldown, expected):
    watch(project, cooldown=cooldown, window="2m")
    traffic(project, "09:30", "10:30")
    errors(project, "09:59", "10:00")
    project.tick("09:50")
    assert fired(project, "10:00") == ["checkout"]

    errors(project, "09:52", "09:53")
    assert fired(project, "10:01") == expected

    project.log("09:51", "09:52", 1, service="search")
    assert fired(project, "10:02") == []


def test_a_burst_in_a_source_that_was_down_fires_though_another_has_fired_since(project):
    trigger = {"name": "rule", "sources": ["web_logs", "jobs"], "key_field": "service", "filters": ONLY_ERRORS}
    trigger |= {"cooldown": "30m", "condition": {"aggregate": "count", "predicate": "> 5", "window": "5m"}}
    shop(project, sources=[WEB, WEB | {"name": "jobs", "path": "logs/jobs.jsonl"}], triggers=[trigger], agents=[ALERT])
    traffic(project, "08:00", "11:00")
    traffic(project, "08:00", "11:00", file="logs/jobs.jsonl")
    errors(project, "09:10", "09:11", file="logs/jobs.jsonl")
    errors(project, "10:10", "10:11")
    project.tick("09:00")
    jobs = project.root / "logs/jobs.jsonl"
    away = jobs.rename(project.root / "away")
    assert fired(project, "10:20", exit_code=1) == ["checkout"]

    away.rename(jobs)
    errors(project, "10:25", "10:26")
    [firing] = project.tick("10:30")["firings"]

    assert stamp("09:05") < firing["window"]["start"] < firing["window"]["end"] <= stamp("09:11")
    assert fired(project, "10:40") == []
