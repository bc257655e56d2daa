"""`format_1/` is state as version 0.1.0 wrote it, with what that version listed. Never regenerate it."""

import json
import shutil
from pathlib import Path

import pytest

from tares.state.store import Store
from tests.support.project import at
from tests.support.shop import errors, escalating, found, traffic, window

STORED = Path(__file__).with_name("format_1")


@pytest.fixture(params=["with its cache", "without its cache"])
def upgraded(project, request):
    shutil.copytree(STORED / "state", project.root / "state")
    if request.param == "without its cache":
        shutil.rmtree(project.root / "state/cache")
    return project


def holds(listed, expected):
    """Later versions may add fields."""
    if isinstance(expected, dict):
        return all(holds(listed[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(listed) == len(expected) and all(map(holds, listed, expected))
    return listed == expected


def test_it_opens_whole(upgraded):
    for command in ("runs", "findings"):
        assert holds(upgraded.json(command), json.loads((STORED / f"{command}.json").read_text()))
    store = Store(upgraded.root / "state")
    ledger = store.load()
    assert [(i.entity, i.closed) for i in ledger.incidents.values()] == [("checkout", at("23:40")), ("search", None)]
    assert [mute.reason for mute in ledger.mutes] == ["upgrade"]
    assert ledger.cooldowns["handoff:triage>rca|service=checkout"] == at("23:10")
    assert ledger.charged_this_month("rca", at("24:10")) == pytest.approx(0.012)
    assert any(notice.subject in ledger.incidents for notice in ledger.notices.values())
    assert all(store.transcript(finding.run) for finding in ledger.findings.values())
    upgraded.cli("report")
    assert "search" in (upgraded.root / "site/index.html").read_text()


def test_the_next_tick_carries_on_from_its_cursor_baseline_and_owed_handoff(upgraded):
    escalating(upgraded)
    traffic(upgraded, "23:30", "24:40")
    errors(upgraded, "23:55", "24:40", service="search")

    report = upgraded.tick("24:40")

    assert window(report) == ("00:10", "00:40")
    assert found(report) == [("search", "investigate"), ("search", "rca")]
    assert {each["incident"] for each in report["findings"]} == {upgraded.json("findings")[-3]["incident"]}
