"""One GitHub issue per incident: opened, updated and closed with it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tares.catalog.endpoints import ca_file_of, headers_of, url_of
from tares.catalog.model import Notify
from tares.core.errors import TaresError
from tares.core.text import clip, inert, one_line, plural
from tares.report.markdown import escape, fenced, unmentioned
from tares.report.notify.message import Message
from tares.report.words import utc
from tares.state.facts import Notified

if TYPE_CHECKING:
    from tares.core.github import GitHub

# GitHub allows 80 creations a minute, and asks for writes to be a second apart.
MOST_PER_TICK = 10
PAUSE_SECONDS = 1.0
_LONGEST_NOTE = 4000
_LONGEST_HTML = 30_000
_GONE = (404, 410)


class _Issue(Struct):
    number: int
    body: str | None = None
    pull_request: dict[str, object] | None = None


def send(target: Notify, letters: list[tuple[Message, Notified]], root: Path, give_up_at: float) -> Iterator[Notified]:
    from tares.core.github import GitHub

    endpoint = target.endpoint
    url, headers, ca_file = url_of(endpoint), headers_of(endpoint), ca_file_of(endpoint, root)
    with GitHub(target.repo, url=url, headers=headers, ca_file=ca_file, timeout=10, give_up_at=give_up_at) as github:
        for position, (message, receipt) in enumerate(letters[:MOST_PER_TICK]):
            if position:
                time.sleep(PAUSE_SECONDS)
            yield replace(receipt, ref=f"{github.repo}#{_tell(github, target, message, receipt)}")
    if waiting := len(letters[MOST_PER_TICK:]):
        raise TaresError(f"{plural(waiting, 'issue')} had to wait, as a tick writes {MOST_PER_TICK} at most")


def _tell(github: GitHub, target: Notify, message: Message, receipt: Notified) -> int:
    from tares.core.http import HttpError

    marker = f"<!-- tares {receipt.subject} -->"
    issue = {"title": _title(message), "body": f"{_body(message)}\n\n{marker}"}
    repo, _, known = (receipt.ref or "").rpartition("#")
    number = int(known) if repo == github.repo else _find_open(github, marker)
    if number:
        try:
            # A closed issue keeps saying what was wrong; only its last comment says that it is over.
            change = {"state": "closed"} if message.is_over else {**issue, "state": "open"}
            github.request("PATCH", f"issues/{number}", json=change)
            # An edit notifies nobody, and a comment does.
            github.request("POST", f"issues/{number}/comments", json={"body": _body(message)})
            return number
        except HttpError as error:
            if error.status not in _GONE:
                raise
    created: _Issue = github.request("POST", "issues", json={**issue, "labels": list(target.labels)}).json(_Issue)
    if message.is_over:
        github.request("PATCH", f"issues/{created.number}", json={"state": "closed"})
    return created.number


def _find_open(github: GitHub, marker: str) -> int | None:
    """A tick may have opened the issue and died before it could record that."""
    with suppress(TaresError):  # Better a second issue than none.
        for issue in next(github.pages("issues", {"state": "open"}, list[_Issue])):
            if issue.pull_request is None and (issue.body or "").rstrip().endswith(marker):
                return int(issue.number)
    return None


def _title(message: Message) -> str:
    subject = message.entity or message.status
    title = message.headline if subject in message.headline else f"{subject}: {message.headline}"
    return one_line(unmentioned(inert(title)), 200)


def _body(message: Message) -> str:
    since = f", since {utc(message.since)}" if message.since else ""
    paragraphs = [
        f"**{escape(message.heading)}**{since}",
        escape(message.headline),
        "\n".join(f"- {escape(number)}" for number in message.numbers),
        message.line and fenced(message.line),
        message.next_step and f"**Next step:** {escape(message.next_step)}",
        _quoted(message.note) if message.note not in ("", message.headline) else "",
        escape(message.remark),
        message.url and f"[Open the report](<{message.url}>)",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _quoted(note: str) -> str:
    """As HTML on one line, in which GitHub looks for no more Markdown."""
    from tares.report.site.notes import note_html  # Not at the top: most ticks have no news.

    html = unmentioned(str(note_html(inert(clip(note, _LONGEST_NOTE))))).replace("\n", "&#10;")
    # A table can grow past what GitHub accepts, and an issue that is refused would be refused for ever.
    return f"<blockquote>{html}</blockquote>" if len(html) <= _LONGEST_HTML else ""
