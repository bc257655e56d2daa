"""The lines of a job's log that say why it failed."""

import re
from datetime import UTC, datetime
from itertools import chain

from tares.core.text import clip_between_words

MOST_LINES = 36
_LINE_LENGTH = 300
_ENDING = 12
_DECORATION = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]", re.MULTILINE)
_MARKED = "##[error]"
_STEP = "##[group]Run "
_TROUBLE = re.compile(
    r"(?<![\w/.-])(?<!\b0 )(?<!\bno )"
    r"(?:errors?|err!|fail(?:ed|ure|s)?|fatal|panic|traceback|denied|refused|not found|timed out|cannot|unable to)"
    r"(?![\w/-]|\.\w|[:=] ?0\b)|[a-z](?:Error|Exception):|^\s*(?:[✕✖✗×●]|not ok\b)",
    re.IGNORECASE,
)


def error_excerpt(log: str, step_started: datetime | None = None) -> str:
    """The failed step's last lines, and before them its first complaints, which later ones often only echo."""
    if step_started:  # An earlier step may have had errors too, and been allowed to go on.
        began = log.find(f"\n{step_started.astimezone(UTC):%Y-%m-%dT%H:%M:%S}")
        log = log[began:] if 0 <= began < log.rfind(_MARKED) else log
    lines = _failed_step([line.rstrip() for line in _DECORATION.sub("", log).splitlines() if line.strip()])
    places = range(len(lines))
    marked = [place for place in places if lines[place].startswith(_MARKED)]
    troubled = [place for place in places if _TROUBLE.search(lines[place], endpos=_LINE_LENGTH)]
    first = (near for place in [*marked[:4], *troubled[:3]] for near in places[max(place - 1, 0) : place + 3])
    kept: set[int] = set()
    for place in chain(places[-_ENDING:], first, reversed(troubled), reversed(places)):
        if len(kept) < MOST_LINES:
            kept.add(place)
    return "\n".join(clip_between_words(lines[place].removeprefix(_MARKED), _LINE_LENGTH) for place in sorted(kept))


def _failed_step(lines: list[str]) -> list[str]:
    """What the first step with an error printed, without the runner's echo of its script and environment."""
    marked = [place for place, line in enumerate(lines) if line.startswith(_MARKED)]
    starts = [place for place, line in enumerate(lines) if line.startswith((_STEP, "Post job cleanup."))]
    cleanup = (place for place in starts if not lines[place].startswith(_STEP))
    anchor = marked[0] if marked else next(cleanup, len(lines)) - 1
    start = max((place for place in starts if place <= anchor), default=0)
    following = min((place for place in starts if place > anchor), default=len(lines))
    step = lines[start : max((place for place in marked if place < following), default=anchor) + 1]
    if step and step[0].startswith(_STEP) and "##[endgroup]" in step:
        step = step[step.index("##[endgroup]") :]
    return [line for line in step if not line.startswith(("##[group]", "##[endgroup]", "##[debug]"))]
