"""A first tick's baseline is the window before. When that is failing too, only an earlier time can show it."""

import pyarrow

from tares.core.errors import SourceError
from tares.core.time import DAY, HOUR, Window
from tares.sources.rollup import groups
from tares.state.rollups import schema
from tares.watch.assessment import Question, Scope
from tares.watch.signals.cells import SOURCE, Cells
from tares.watch.signals.history import History

_REACH = 2 * HOUR
_FEWEST_ERRORS = 10
_LEAST_SHARE = 0.05


def backfill(cells: Cells, stream: str, question: Question) -> pyarrow.Table:
    """Rows for the baseline, from before the two windows. Most first ticks need none, and read nothing more."""
    nothing = schema().empty_table()
    if not cells.before or not _fails_throughout(cells):
        return nothing
    start = cells.before.start
    try:
        # From the first event: a source that holds nothing older must not pass for one that was quiet.
        held = groups(cells.reader.rollup(Window(start - _REACH, start), step=DAY))
        if not held:
            return nothing
        earlier = Cells(Scope(cells.reader, Window(held[0].first, start + cells.slot), None), question)
    except SourceError:
        return nothing
    return History(earlier, stream, nothing, ()).learned()


def _fails_throughout(cells: Cells) -> bool:
    found = cells.db.execute(
        f"""SELECT entity FROM (
                SELECT entity, now FROM cells WHERE pattern = 0 AND NOT muted AND entity <> '{SOURCE}' GROUP BY ALL
                HAVING sum(errors) >= greatest({_FEWEST_ERRORS}, {_LEAST_SHARE} * sum(events))
            ) GROUP BY entity HAVING count(*) = 2 LIMIT 1"""
    )
    return bool(found.fetchall())
