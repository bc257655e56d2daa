from datetime import timedelta

import pytest

from tests.support.model_server import failure, no_op, text
from tests.support.project import at, stamp
from tests.support.shop import TRIAGE, WATCH, WEB, errors, found, ran, shop, traffic, window

API = WEB | {"name": "api_logs", "path": "logs/api.jsonl"}


def test_a_schedule_is_due_once_per_slot(project):
    shop(project)
    traffic(project, "09:30", "10:30")

    assert window(project.tick("10:03")) == ("09:53", "10:03")
    assert project.tick("10:03")["runs"] == []
    assert project.tick("10:09:59")["runs"] == []
    assert window(project.tick("10:10")) == ("10:00", "10:10")


def test_a_tick_that_waited_behind_a_later_one_has_nothing_to_do(project):
    shop(project)
    traffic(project, "09:30", "10:30")
    project.tick("10:10:01")

    assert project.tick("10:09:59")["runs"] == []
    assert window(project.tick("10:20:01")) == ("10:10", "10:20")


def test_a_tick_far_behind_the_state_is_refused(project):
    shop(project)
    traffic(project, "09:30", "10:00")
    project.tick("10:00")

    assert "tares replay" in project.cli("tick", "--now", stamp("06:00"), exit_code=2).stderr


def test_a_late_tick_makes_one_run_and_a_short_burst_does_not_drown_in_it(project):
    shop(project)
    traffic(project, "05:00", "14:00")
    errors(project, "11:02", "11:04")
    project.tick("10:00")

    late = project.tick("14:00")

    assert window(late) == ("10:00", "14:00")
    assert ran(late) == [("triage", "ok")]
    assert found(late) == [("checkout", "investigate")]


def test_a_burst_in_two_overlapping_windows_is_reported_once(project):
    shop(project)
    traffic(project, "09:30", "10:30")
    errors(project, "10:04", "10:06")

    assert found(project.tick("10:09")) == [("checkout", "investigate")]
    overlapping = project.tick("10:10")
    assert window(overlapping) == ("10:00", "10:10")
    assert found(overlapping) == []


def test_events_that_arrive_ten_minutes_late_still_reach_the_agent(project):
    shop(project)
    traffic(project, "09:20", "10:30")
    assert found(project.tick("10:00")) == []

    errors(project, "09:51", "09:53")
    report = project.tick("10:10")

    assert window(report) == ("09:51", "10:10")
    assert found(report) == [("checkout", "investigate")]
    assert window(project.tick("10:20")) == ("10:10", "10:20")


def test_catching_up_goes_back_a_day_and_records_the_rest_as_a_gap(project):
    shop(project)
    later = at("10:00") + timedelta(hours=30)
    project.log("09:00", later, 1, service="checkout")
    project.tick("10:00")

    report = project.tick(later)

    assert report["firings"][0]["window"]["start"] == stamp("16:00")
    assert [gap["window"] for gap in report["gaps"]] == [{"start": stamp("10:00"), "end": stamp("16:00")}]
    assert project.tick(later + timedelta(minutes=10))["gaps"] == []


def test_logs_that_were_rotated_away_unread_are_a_gap_and_not_a_drop_in_traffic(project):
    shop(project)
    traffic(project, "09:30", "10:00")
    project.tick("10:00")
    (project.root / "logs/web.jsonl").unlink()
    traffic(project, "10:40", "11:00")

    report = project.tick("11:00")

    assert [gap["window"] for gap in report["gaps"]] == [{"start": stamp("10:00"), "end": stamp("10:40")}]
    assert found(report) == []


def test_a_dead_source_fails_the_tick_and_stretches_only_its_own_window(project):
    shop(project, sources=[WEB, API], triggers=[WATCH | {"sources": ["web_logs", "api_logs"]}])
    traffic(project, "09:00", "11:00")

    for clock, expected in (("10:00", ("09:50", "10:00")), ("10:10", ("10:00", "10:10"))):
        report = project.tick(clock, exit_code=1)
        assert (ran(report), window(report)) == ([("triage", "ok")], expected)
        assert "logs/api.jsonl" in report["sources"][1]["error"]

    traffic(project, "09:00", "11:00", services=["billing"], file="logs/api.jsonl")
    errors(project, "09:55", "09:57", service="billing", file="logs/api.jsonl")
    report = project.tick("10:20")
    assert [source["events"] for source in report["sources"]] == [400, 660]
    assert found(report) == [("billing", "investigate")]


def test_a_tick_that_could_read_nothing_wakes_nobody_and_leaves_the_slot_open(project):
    shop(project)
    assert project.tick("10:00", exit_code=1)["runs"] == []
    assert project.tick("10:01", exit_code=1)["runs"] == []

    traffic(project, "09:30", "10:10")
    assert window(project.tick("10:02")) == ("09:50", "10:02")


@pytest.mark.parametrize("reply", [failure(500), text("")], ids=["failed", "empty"])
def test_a_window_whose_run_went_wrong_is_covered_again_twice_at_most(project, model_server, reply):
    shop(project, server=model_server)
    traffic(project, "09:00", "11:00")
    model_server.otherwise = reply

    starts = [window(project.tick(clock, exit_code=1))[0] for clock in ("10:00", "10:10", "10:20", "10:30")]
    assert starts == ["09:50", "09:50", "09:50", "10:00"]

    model_server.otherwise = no_op()
    assert [window(project.tick(clock))[0] for clock in ("10:40", "10:50")] == ["10:10", "10:40"]


def test_signals_are_recorded_and_shown_when_the_model_is_down(project, model_server):
    shop(project, server=model_server)
    traffic(project, "09:30", "10:10")
    errors(project, "09:55", "10:00")
    model_server.otherwise = failure(503)

    report = project.tick("10:00", exit_code=1)

    assert {signal["entity"] for signal in report["unreviewed"]} == {"checkout"}
    overview = (project.root / "site/index.html").read_text()
    assert "checkout" in overview
    assert "unreviewed" in overview.lower()


@pytest.mark.parametrize(
    "switched_off", [{"triggers": [WATCH | {"paused": True}]}, {"agents": [TRIAGE | {"enabled": False}]}]
)
def test_pausing_or_disabling_stops_the_watch_and_undoing_it_starts_afresh(project, switched_off):
    shop(project)
    traffic(project, "09:30", "12:00")
    errors(project, "10:30", "10:40")
    project.tick("10:00")

    shop(project, **switched_off)
    assert project.tick("10:40")["runs"] == []

    shop(project)
    report = project.tick("12:00")
    assert (window(report), found(report), report["gaps"]) == (("11:50", "12:00"), [], [])


def test_skip_quiet_calls_the_model_only_for_a_signal(project, model_server):
    shop(project, server=model_server, triggers=[WATCH | {"condition": {"every": "10m", "skip_quiet": True}}])
    traffic(project, "09:30", "10:10")
    errors(project, "10:05", "10:10")
    model_server.otherwise = no_op()

    quiet = project.tick("10:00")
    assert (quiet["runs"], quiet["skipped_quiet"], model_server.requests) == ([], ["watch-web"], [])
    loud = project.tick("10:10")
    assert (ran(loud), window(loud)) == ([("triage", "ok")], ("10:00", "10:10"))


def test_summary_and_a_dry_run_call_no_model_and_write_nothing(project, model_server):
    shop(project, server=model_server)
    traffic(project, "09:30", "10:00")
    errors(project, "09:55", "10:00")

    page = project.json("summary", "watch-web", "--now", stamp("10:00"))
    rehearsal = project.tick("10:00", "--dry-run")

    assert page["counts"]["service"][0] == {"value": "checkout", "now": 350, "before": 200}
    assert page["signals"][0]["entity"] == "checkout"
    assert (window(rehearsal), rehearsal["runs"]) == (("09:50", "10:00"), [])
    assert sorted(path.name for path in project.root.iterdir()) == ["catalog", "logs"]
    model_server.script(no_op())
    project.tick("10:00")
    assert [request.brief for request in model_server.requests] == [page["text"]]
