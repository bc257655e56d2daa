"""The provider that needs no model: it concludes from the signals, and claims only what was measured."""

from tares.agents.assignment import Assignment, Conclusion, Outcome, Workbench
from tares.agents.conclusions import MOST_FINDINGS
from tares.agents.rules.digging import Dig
from tares.agents.rules.wording import explanation, flag
from tares.catalog.model import Agent
from tares.core.text import one_line


def conclude(assignment: Assignment, workbench: Workbench) -> Outcome:
    verdict = _verdict(assignment.agent)
    if assignment.entity is None:
        return _triage(assignment, verdict)
    dig = Dig(assignment, assignment.entity, workbench)
    handed = [signal for finding in reversed(assignment.findings) for signal in finding.signals]
    signals = [s for s in assignment.signals or handed if s.entity == assignment.entity] or dig.measure()
    if not signals:
        return Outcome(status="ok", results=(f"nothing unusual was measured: {dig.totals()}", *dig.troubles))
    conclusion = explanation(signals, dig.findings(signals), verdict, assignment.window.end)
    return Outcome(status="ok", conclusions=(conclusion,), results=tuple(dig.troubles))


def _triage(assignment: Assignment, verdict: str | None) -> Outcome:
    signals = assignment.signals
    entities = list(dict.fromkeys(signal.entity for signal in signals))
    if not entities:
        return Outcome(status="ok", results=("nothing unusual was measured",))
    # Five outages that go on must not keep a sixth from ever being reported.
    old = {signal.entity for signal in signals if signal.onset < assignment.window.start} & {*assignment.open_entities}
    chosen = sorted(entities, key=lambda entity: entity in old)[:MOST_FINDINGS]
    waiting = ", ".join(one_line(entity, 40) for entity in entities if entity not in chosen)
    return Outcome(
        status="ok",
        conclusions=tuple(_flag(entity, assignment, verdict) for entity in entities if entity in chosen),
        results=(one_line(f"also signalled, beyond the {MOST_FINDINGS} findings of a run: {waiting}", 300),)
        * bool(waiting),
    )


def _flag(entity: str, assignment: Assignment, verdict: str | None) -> Conclusion:
    own = [signal for signal in assignment.signals if signal.entity == entity]
    return flag(
        own, [signal for signal in assignment.signals if signal.entity != entity], verdict, assignment.window.end
    )


def _verdict(agent: Agent) -> str | None:
    """An agent with no list of verdicts may still have a handoff that waits for one."""
    return next(iter([*(one.verdict for one in agent.verdicts), *(one.verdict for one in agent.handoffs)]), None)
