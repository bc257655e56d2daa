"""JSON that is not one object a line: arrays, pretty-printed objects, and API replies that wrap a list."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

import msgspec
import pyarrow

from tares.sources.blocks import Stream, to_text
from tares.sources.formats.layout import Layout, text_table

_DEEPEST = 24
_WRAPPER = re.compile(r'\s*\{\s*"(events|[Rr]ecords|logs|entries|items|data|results|value)"\s*:\s*(?=\[\s*[{\]])')
LOOKS = re.compile(rf'\s*(?:\[\s*(?:\{{\s*"|\]\s*$)|\{{[ \t]*\n)|{_WRAPPER.pattern}')


@cache
def _pieces() -> re.Pattern[str]:
    """A whole object, or else the rest of a line, so that damage costs only the record it is in."""
    nested = "(?!)"
    for _ in range(_DEEPEST):
        nested = rf'\{{(?:[^{{}}"]++|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|{nested})*+\}}'
    return re.compile(rf"{nested}|[^\s,\[\]][^\n{{]*")


def records(text: str) -> Iterator[str]:
    """Each on one line."""
    if wrapper := _WRAPPER.match(text):
        rest = text[wrapper.end() :]
        with suppress(msgspec.DecodeError, RecursionError):
            rest = str(msgspec.json.decode(text, type=dict[str, msgspec.Raw])[wrapper[1]], "utf-8")
        text = rest
    return (found[0].replace("\n", " ") for found in _pieces().finditer(text))


class Document(Layout):
    def read(self, stream: Stream) -> Iterable[pyarrow.Table]:
        found = records(to_text(stream.rest()))
        return map(text_table, iter(lambda: "\n".join(islice(found, 10_000)), ""))
