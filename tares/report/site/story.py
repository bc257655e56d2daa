"""What happened in an incident, in order, with repeats folded."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from tares.core.records import Finding, Run
from tares.state.ledger import Incident, Ledger


class Moment(Struct):
    kind: Literal["woken", "finding", "no_op", "failure", "skipped"]
    run: Run
    text: str
    finding: Finding | None = None
    repeats: list["Moment"] = []
    """The later times that the same agent came to the same end."""


def story_of(incident: Incident, ledger: Ledger) -> list[Moment]:
    story: list[Moment] = []
    told: dict[tuple[str, str, str | None], Moment] = {}
    for moment in _moments(incident, ledger):
        key = (moment.kind, moment.run.agent, moment.finding.verdict if moment.finding else moment.text)
        if key in told:
            told[key].repeats.append(moment)
        else:
            told[key] = moment
            story.append(moment)
        if moment.finding and moment.finding.closes:
            told = {key: told[key]}  # What follows a closing verdict is a new chapter.
    return story


def in_brief(story: list[Moment], lead: Finding | None) -> list[Moment]:
    """For a card: the tick, the first finding, and the root cause or the reason why there is none."""
    rest = [moment for moment in story[2:] if moment.kind != "skipped"]
    leading = (each for moment in rest for each in (moment, *moment.repeats) if lead and each.finding is lead)
    return story[:2] + ([found] if (found := next(leading, None)) else rest[-1:])


def _moments(incident: Incident, ledger: Ledger) -> Iterator[Moment]:
    findings = [ledger.findings[name] for name in incident.findings]
    by_run = {finding.run: finding for finding in findings}
    runs = [ledger.runs[name] for name in dict.fromkeys([*incident.runs, *by_run]) if name in ledger.runs]
    runs.sort(key=lambda run: run.started)
    handed_on = {run.parent for run in runs}
    if runs:
        yield Moment("woken", runs[0], _cause(runs[0]))
    for run in runs:
        if finding := by_run.get(run.id):
            yield Moment("finding", run, finding.headline, finding)
        elif run.status != "ok":
            yield Moment("failure", run, run.error or run.status)
        else:
            yield Moment("no_op", run, "Nothing to report")
        # A run may have findings on several entities, and so skip for one the handoff that it makes for another.
        if run.id not in handed_on:
            yield from (Moment("skipped", run, text) for text in dict.fromkeys(run.results) if " skipped: " in text)


def _cause(run: Run) -> str:
    return {
        "schedule": f"{run.trigger} was due",
        "trigger": f"{run.trigger} fired",
        "handoff": "A handoff was owed",
        "manual": "Started by hand",
    }[run.woken_by]
