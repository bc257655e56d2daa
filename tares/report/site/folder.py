"""Writes the site into a folder that may hold other people's files."""

from collections.abc import Iterable
from pathlib import Path

from tares.core.errors import TaresError

_SECTIONS = ("agents", "incidents", "runs")
_OURS = b'<meta name="generator" content="Tares">'


def publish(site: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Then remove the pages of earlier renderings: they may quote log lines that have since expired."""
    try:
        for section in (*_SECTIONS, "assets"):
            (site / section).mkdir(parents=True, exist_ok=True)
        earlier = {page for section in _SECTIONS for page in (site / section).glob("*.html")}
        for name, content in files:
            path = site / name
            path.write_bytes(content)
            earlier.discard(path)
        for page in earlier:
            if page.is_file() and _OURS in page.read_bytes():
                page.unlink(missing_ok=True)
    except OSError as error:
        raise TaresError(f"could not write the site at {error.filename or site}: {error.strerror}") from error
