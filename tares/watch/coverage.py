"""The facts that account for every minute of a look, and move its cursors."""

from functools import partial

from tares.core.time import Window
from tares.state.facts import Coverage, Cursor, Watched
from tares.watch.survey import Look
from tares.watch.windows import after_failure


def watched_facts(
    look: Look, coverage: Coverage, *, run: str | None = None, reason: str | None = None, again: bool = False
) -> list[Watched]:
    """`again` leaves the window to be covered by the next tick. That of an unreadable source always is."""
    facts = []
    for part in look.parts:
        fact = partial(Watched, trigger=look.due.trigger.name, agent=look.due.agent.name, source=part.source)
        window = Window(max([part.window.start, *(gap.end for gap, _ in part.gaps)]), part.window.end)
        facts += [fact(window=gap, coverage="gap", reason=why) for gap, why in part.gaps]
        if part.scope is None:
            waiting = part.cursor or Cursor(until=window.start, looked=window.start)
            facts.append(fact(window=window, coverage="blind", reason=part.error, cursor=waiting))
        else:
            done = Cursor(until=window.end, looked=window.end, recent=part.recent)
            cursor = after_failure(part.cursor, window, part.recent) if again else done
            facts.append(fact(window=window, coverage=coverage, reason=reason, run=run, cursor=cursor))
    return facts
