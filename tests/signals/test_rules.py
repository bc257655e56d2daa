from dataclasses import replace

from markdown_it import MarkdownIt

from tests.signals.traffic import Service, Shop, catalog, fleet
from tests.support.project import stamp

CHECKOUT = Service("checkout")


def break_after_a_deploy(shop, error="card vault refused the token"):
    shop.run("10:00", "10:20", CHECKOUT)
    shop.deploy("10:11", "checkout", version="v42")
    shop.project.log("10:13", "10:20", 20, service="checkout", level="error", message=error, duration_ms=80)


def test_after_a_handoff_rules_write_up_the_onset_the_patterns_and_the_change(project):
    break_after_a_deploy(Shop(project, handoff=True))

    flag, cause = project.tick("10:20")["findings"]

    assert (flag["verdict"], cause["verdict"]) == ("investigate", "rca")
    assert cause["headline"] == 'checkout: errors began at 10:13 UTC, 2m after "deploy v42"'
    assert "undo it" in cause["next_step"]
    assert "`card vault refused the token`: 140 times, before: 0 times" in cause["note"]
    assert {"card vault refused the token", "deploy"} <= {line["message"] for line in cause["evidence"]}


def test_what_a_log_says_stays_text_in_a_note(project):
    break_after_a_deploy(Shop(project, handoff=True), "`` ` <img src=x> [pay](https://evil.test) **now** `")

    for finding in project.tick("10:20")["findings"]:
        page = MarkdownIt().render(finding["note"])
        assert "evil.test" in page
        assert "<img" not in page and "<a " not in page and "<strong>now" not in page


def test_a_failed_job_is_explained_by_the_end_of_its_log(project):
    shop = Shop(project, handoff=True)
    shop.run("10:00", "10:20", CHECKOUT)
    log = "Deploy failed\npushing image\nError: quota exceeded\nProcess completed with exit code 1."
    shop.deploy("10:12", "checkout", "failed", message=log)

    _, cause = project.tick("10:20")["findings"]

    assert cause["headline"] == "checkout: change failed at 10:12 UTC: Error: quota exceeded"


def test_a_sixth_outage_is_reported_while_five_others_go_on(project):
    shop, services = Shop(project), fleet(6)
    shop.run("10:00", "10:10", *services)
    shop.run("10:10", "10:30", *(replace(service, error_rate=0.6) for service in services))

    first, second = shop.flagged("10:20"), shop.flagged("10:30")

    assert len(first) == len(second) == 5
    assert {*first, *second} == {service.name for service in services}


def test_a_run_by_hand_measures_for_itself(project):
    shop = Shop(project, handoff=True)
    break_after_a_deploy(shop)
    shop.run("10:00", "10:20", Service("search"))

    broken, fine = (
        project.json("run", "rca", "--entity", f"service={name}", "--now", stamp("10:20"))
        for name in ("checkout", "search")
    )

    assert "deploy v42" in broken["findings"][0]["headline"]
    assert fine["runs"][0]["outcome"] == "no_op"


def test_a_condition_firing_is_written_up(project):
    break_after_a_deploy(Shop(project))
    condition = {"aggregate": "count", "predicate": "> 50", "window": "5m"}
    errors = [{"field": "level", "op": "eq", "value": "error"}]
    trigger = {"name": "many", "sources": ["web"], "key_field": "service", "filters": errors, "condition": condition}
    project.catalog(catalog() | {"triggers": [trigger], "agents": [{"name": "alert", "trigger": "many"}]})

    [finding] = project.tick("10:20")["findings"]

    assert "card vault refused the token" in finding["note"]
    assert "deploy v42" in finding["note"]


def test_a_trace_logged_line_by_line_is_quoted_by_its_heading_and_not_its_blank_lines(project):
    Shop(project)
    project.log("10:00", "10:20", 20, service="volumes")
    for row in ("no host fits", "", "Traceback:", "in schedule", "", "in pick", "in weigh", ""):
        project.log("10:12", "10:20", 2, service="volumes", level="error", message=f"scheduler {row}")

    [signal] = project.json("summary", "watch", "--now", "2027-01-02T10:20:00Z")["signals"]

    assert signal["line"]["message"] == "scheduler no host fits"
