"""Triggers over the built-in `findings` source."""

from collections.abc import Iterable
from datetime import datetime

from tares.catalog.model import Filter, Threshold, Trigger
from tares.catalog.values import log_regex, texts
from tares.core.records import Finding


def firing_findings(
    trigger: Trigger, newest: Finding, earlier: Iterable[Finding], consumed: datetime | None
) -> list[Finding]:
    """The findings, oldest first, with which the newest one fires the trigger; empty when it does not."""
    condition = trigger.condition
    if not isinstance(condition, Threshold) or newest.label != trigger.key_field or not _matches(trigger, newest):
        return []
    in_window = [
        finding
        for finding in [*earlier, newest]
        if (finding.label, finding.entity) == (newest.label, newest.entity)
        and finding.time >= newest.time - condition.window
        and (consumed is None or finding.time > consumed)
        and _matches(trigger, finding)
    ]
    enough = len(in_window) >= condition.value if condition.comparison == ">=" else len(in_window) > condition.value
    return in_window if enough else []


def _matches(trigger: Trigger, finding: Finding) -> bool:
    labels = {finding.label: finding.entity, "agent": finding.agent, "verdict": finding.verdict}
    labels["message"] = f"{finding.headline}\n{finding.note}"
    return finding.project == trigger.project and all(_passes(f, labels.get(f.field)) for f in trigger.filters)


def _passes(test: Filter, value: str | None) -> bool:
    if value is None:
        return test.op == "neq"
    wanted = list(texts(test.value))
    if test.op == "regex":
        return any(log_regex(pattern).search(value) for pattern in wanted)
    if test.field == "verdict" or test.op == "contains":
        value, wanted = value.lower(), [each.lower() for each in wanted]
    match test.op:
        case "eq" | "in":
            return value in wanted
        case "neq":
            return value not in wanted
        case "contains":
            return any(part in value for part in wanted)
        case _:
            return False
