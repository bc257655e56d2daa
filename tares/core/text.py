"""Strangers' text, cut to size and made inert."""

import re

# C0 and C1 controls except tab and newline, bidirectional overrides, and halves of surrogate pairs.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The Actions runner obeys `::name` after any leading blanks, and `##[name]` anywhere in a line.
_LINE_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis when something was cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def clip_between_words(text: str, limit: int) -> str:
    """For text that is not masked yet, so never inside a word: half of a secret would get past the mask."""
    if len(text) <= limit:
        return text
    return text[:limit].rpartition(" ")[0].rstrip() + " …"


def one_line(text: str, limit: int) -> str:
    return clip(" ".join(text[: limit * 20].split()), limit)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def visible(text: str) -> str:
    """Control characters spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def inert(text: str) -> str:
    """Text that neither a terminal nor the Actions log will take for a command."""
    return _LINE_COMMAND.sub(r"\1: ", visible(text)).replace("##[", "## [")


def inert_json(encoded: str) -> str:
    """The same guard for encoded JSON, through escapes, so that the values read back unchanged."""
    encoded = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)
    return encoded.replace("##[", "#\\u0023[")


def table(header: list[str], rows: list[list[str]]) -> str:
    """Aligned columns; empty when there are no rows."""
    if not rows:
        return ""
    cells = [[*(one_line(cell, 40) for cell in row[:-1]), one_line(row[-1], 200)] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
