"""The watching half of a tick: from what is due to what the agents are to be woken for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tares.catalog.model import Schedule, Threshold
from tares.core.errors import SourceError
from tares.core.records import Firing
from tares.state.facts import AnyFact, Fired, SourceRead, Wakeup
from tares.watch.conditions import MOST_FIRINGS, evaluate
from tares.watch.context import WatchContext
from tares.watch.coverage import watched_facts
from tares.watch.due import Due
from tares.watch.schedule import Review, review
from tares.watch.sliding import needs_whole_window
from tares.watch.survey import Look, blind_part, survey


@dataclass
class Watching:
    facts: list[AnyFact] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    """Every schedule's, including those that are skipped as quiet."""
    wakeups: list[Wakeup] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def look_at(dues: Sequence[Due], context: WatchContext) -> Watching:
    looks, statuses = survey(dues, context.readers, context.now)
    watching = Watching(facts=[SourceRead(status=status) for status in statuses])
    for look in looks:
        condition = look.due.trigger.condition
        try:
            if isinstance(condition, Schedule):
                _on_schedule(look, context, watching)
            else:
                _on_condition(look, condition, context, watching)
        except SourceError as error:  # A cluster can fail on any of the questions, not only on the first.
            watching.problems.append(f"trigger {look.due.trigger.name} could not be evaluated: {error}")
            _go_blind(look, str(error), context, watching)
    return watching


def _on_schedule(look: Look, context: WatchContext, watching: Watching) -> None:
    if not look.scopes:
        watching.facts += watched_facts(look, "blind")
        return
    found = review(look, context)
    firing = Firing(trigger=look.due.trigger.name, entity=None, window=found.assessment.window)
    watching.reviews.append(found)
    watching.facts += [Fired(firing=firing), found.measured()]
    if found.skipped:
        watching.facts += watched_facts(look, "quiet")


def _on_condition(look: Look, condition: Threshold, context: WatchContext, watching: Watching) -> None:
    error = next((part.error for part in look.parts if part.error), None)
    # With one source missing, a count that is too low would say nothing about the entity.
    if error and (not look.scopes or needs_whole_window(condition)):
        _go_blind(look, error, context, watching)
        return
    found, name = evaluate(look, condition, context), look.due.trigger.name
    watching.wakeups += found.wakeups
    watching.facts += [Fired(firing=Firing(trigger=name, entity=w.entity, window=w.window)) for w in found.wakeups]
    watching.facts += [found.measured, *watched_facts(look, "finding" if found.wakeups else "watched")]
    if found.left_out:
        watching.problems.append(
            f"trigger {name} fired for {found.left_out:,} entities beyond the {MOST_FIRINGS} that one tick hands on; "
            "choose a coarser key_field or a stricter predicate"
        )


def _go_blind(look: Look, error: str, context: WatchContext, watching: Watching) -> None:
    parts = tuple(blind_part(look.due, part.source, part.error or error, context.now) for part in look.parts)
    watching.facts += watched_facts(Look(look.due, parts), "blind")
