"""Headlines, next steps and notes. Only a note is Markdown, and in it whatever a log supplied is in code spans."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from tares.agents.assignment import Conclusion
from tares.agents.notes import HEADLINE_CHARS, NEXT_STEP_CHARS
from tares.agents.rules.digging import Dug, Shift
from tares.core.records import Line, Signal
from tares.core.text import inert, one_line, plural
from tares.core.time import SECOND, Window, format_duration
from tares.sources.rollup import Group
from tares.watch.signals.blame import blames, together
from tares.watch.signals.changes import LOOK_BACK
from tares.watch.signals.words import lasting, number

_TROUBLE = {
    "error_rate": "errors",
    "error_pattern": "errors",
    "slow": "slowdown",
    "silent": "silence",
    "volume": "surge",
    "failed_change": "failure",
    "condition": "alert",
}
_VERSIONS = ("version", "release", "tag", "sha", "commit")
_COMPLAINT = re.compile("error|fail|fatal|denied|exception", re.IGNORECASE)
_EXCERPT_ROWS = 10
_BY_RULES = "Measured by rules, not by a model: a change that came first is a lead, not a proven cause."


def flag(own: Sequence[Signal], others: Sequence[Signal], verdict: str | None) -> Conclusion:
    """Triage's finding on one entity."""
    lead = own[0]
    changes = _distinct([change for signal in own for change in signal.changes])
    suspect = next((other.entity for other in others if blames(lead, other)), None)
    neighbours = list(dict.fromkeys(other.entity for other in others if together(lead, other)))
    paragraphs = [_measured(own), _changes(changes, lead)]
    if neighbours:
        paragraphs.append(f"Trouble began at about the same time in {', '.join(map(_code, neighbours[:8]))}.")
    step = _next_step(lead, lead.pattern, _last_before(changes, lead))
    if suspect:
        step = f"Look at {suspect} first: these errors name it, and it has been in trouble since the same time."
    what = f"{_about(lead.line)}: {lead.text}" if lead.kind == "failed_change" and lead.line else lead.text
    lines = [signal.line for signal in own if signal.line]
    return _conclusion(lead, verdict, lead.text if len(what) > 70 else what, step, paragraphs, [*lines, *changes])


def explanation(signals: Sequence[Signal], dug: Dug, verdict: str | None) -> Conclusion:
    """The write-up after a handoff, a firing or a request: the onset, the changed patterns, the nearest change."""
    lead, changes = signals[0], dug.changes or ()
    change, pattern = _last_before(changes, lead), lead.pattern or next((s.pattern for s in dug.shifts), None)
    began = f"{_TROUBLE[lead.kind]} began at {_clock(lead.onset)}"
    if lead.kind == "failed_change":
        what = f"change failed at {_clock(lead.latest)}: {_cause(dug.lines[-1])}" if dug.lines else lead.text
    elif lead.kind == "condition":
        what = lead.text
    elif change:
        what = f"{began}, {_gap(change, lead)} after {_about(change)}"
    else:
        what = f"{began}: {pattern}" if pattern and lead.kind != "silent" else f"{began}: {lead.text}"
    paragraphs = [f"**Onset:** {lead.onset:%Y-%m-%d %H:%M:%S} UTC, in {_code(lead.source)}.", _measured(signals)]
    paragraphs += [_shifts(dug, lead), _changes(changes, lead)]
    if lead.kind == "failed_change":
        paragraphs[2:2] = map(_failure, dug.lines[-1:])
    elif dug.changes is not None and not change:
        paragraphs.append(f"No change to it was recorded in the {format_duration(LOOK_BACK)} before the onset.")
    lines = [*(signal.line for signal in signals if signal.line), *dug.lines, *changes]
    return _conclusion(lead, verdict, what, _next_step(lead, pattern, change), paragraphs, lines)


def _conclusion(
    lead: Signal, verdict: str | None, what: str, step: str, paragraphs: Sequence[str], lines: Sequence[Line]
) -> Conclusion:
    return Conclusion(
        label=lead.label,
        entity=lead.entity,
        verdict=verdict,
        headline=one_line(f"{one_line(lead.entity, 40)}: {what}", HEADLINE_CHARS),
        next_step=one_line(step, NEXT_STEP_CHARS),
        note="\n\n".join(filter(None, [*paragraphs, _BY_RULES])),
        evidence=tuple(_distinct(lines)),
    )


def _next_step(signal: Signal, pattern: str | None, change: Line | None) -> str:
    entity, quoted = one_line(signal.entity, 40), f'"{one_line(pattern, 110)}"' if pattern else ""
    if signal.kind == "failed_change":
        return f"Read the cited failure, fix its cause and try again. Check that {entity} was not left half changed."
    if signal.kind == "silent":
        step = f"Check that {entity} is running and that its logs are being shipped. If it was retired, mute it."
    elif signal.kind == "volume":
        step = f"Find who is causing the extra {quoted or 'events'}: look for a retry loop or a runaway client."
    elif signal.measure:
        is_query = pattern and pattern.upper().startswith(("SELECT", "UPDATE", "DELETE", "INSERT", "WITH"))
        step = f"Run EXPLAIN on {quoted}, and check its indexes and locks." if is_query else ""
        step = step or f"Find what {quoted or entity} is waiting for: a dependency, a lock, or a lack of capacity."
    else:
        step = f"Start from {quoted or 'the cited lines'}, and check {entity} and what it depends on."
    if change is None:
        return step
    suspect = f'"{one_line(_about(change), 60)}", {_gap(change, signal)} before the {_TROUBLE[signal.kind]}'
    undo = "it failed, and may be half applied" if change.error else "roll it back if it fits"
    return f"Check the change {suspect}: {undo}. Otherwise: {step[0].lower()}{step[1:]}"


def _measured(signals: Sequence[Signal]) -> str:
    def rows() -> Iterator[str]:
        for signal in signals:
            yield f"- {_code(signal.entity)} in {_code(signal.source)}, since {_clock(signal.onset)}: {signal.text}."
            if signal.pattern:
                yield f"  Pattern: {_code(signal.pattern)}"

    return "\n".join(rows())


def _shifts(dug: Dug, signal: Signal) -> str:
    def amount(group: Group | None) -> str:
        spread = group and group.measures.get(signal.measure or "")
        times = plural(group.events if group else 0, "time")
        return f"{times} (median {number(spread.p50)}, total {number(spread.sum)})" if spread else times

    def row(shift: Shift) -> str:
        return f"- {_code(shift.pattern)}: {amount(shift.now)}" + f", before: {amount(shift.before)}" * dug.compared

    against = "against as long before the onset" if dug.compared else "with nothing earlier to compare"
    title = f"**Patterns** in the {lasting(dug.during)} from {_clock(dug.during.start)}, {against}:"
    return "\n".join([title, "", *map(row, dug.shifts)]) if dug.shifts else ""


def _changes(changes: Sequence[Line], signal: Signal) -> str:
    def row(change: Line) -> str:
        side = "before" if change.time <= signal.onset else "after"
        when = f"{_clock(change.time)}, {_gap(change, signal)} {side} the onset"
        return f"- {when}{' (failed)' * change.error}: {_code(_about(change))}"

    return "\n".join(["**Changes** near the onset:", "", *map(row, changes)]) if changes else ""


def _last_before(changes: Sequence[Line], signal: Signal) -> Line | None:
    """The entity's own change is a better lead than a later one that names no entity."""
    earlier = [change for change in changes if change.time <= signal.onset]
    return max(earlier, key=lambda change: (signal.label in change.labels, change.time), default=None)


def _about(change: Line) -> str:
    said = one_line(change.message.strip().partition("\n")[0], 160)
    versions = [one_line(value, 20) for name, value in change.labels.items() if name in _VERSIONS and value not in said]
    return " ".join([said or "a change", *versions])


def _cause(failure: Line) -> str:
    """In an excerpt of a job's log, the last line that is more than the runner's report of an exit code."""
    excerpt = [row for row in _excerpt(failure) if _COMPLAINT.search(row) and "exit code" not in row]
    return excerpt[-1].removeprefix("##[error]") if excerpt else _about(failure)


def _failure(failure: Line) -> str:
    ending = [f"- {_code(row)}" for row in _excerpt(failure)[-_EXCERPT_ROWS:]]
    return "\n".join([f"**Failed:** {_code(_about(failure))}", *["", "Its log ends:", ""] * bool(ending), *ending])


def _excerpt(failure: Line) -> list[str]:
    return [row.strip() for row in failure.message.strip().splitlines()[1:] if row.strip()]


def _gap(change: Line, signal: Signal) -> str:
    gap = Window(*sorted([change.time, signal.onset]))
    return lasting(gap) if gap.length >= SECOND else "0s"


def _clock(moment: datetime) -> str:
    return f"{moment:%H:%M} UTC"


def _code(text: str) -> str:
    return f"`{inert(one_line(text, 200)).replace('`', chr(39)) or ' '}`"


def _distinct(lines: Sequence[Line]) -> list[Line]:
    return list({line.id: line for line in lines}.values())
