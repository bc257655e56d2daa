"""Replaces credentials and addresses with stable tokens, such as [email:1f0c9a7e].

A token that anyone can compute from a value lets anyone test a guess at that value. So unless TARES_MASK_KEY
is set, a password's token says nothing about it, and a catalog secret's gives only its place in the list. In a label,
where two entities must stay two, a password's token says just enough for that.
"""

import base64
import hmac
import html
import json
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from tares.core.credentials import PASSWORD, Span, find_addresses, find_credentials, kind_of_field

KEY_VARIABLE = "TARES_MASK_KEY"

_TOKEN = re.compile(r"(\[[a-z][a-z0-9_-]*+:[0-9a-f]{8}\])")
_SECRET = "secret"
_SHORTEST_SECRET = 4
_SHORTEST_INSIDE_A_WORD = 8
_PASSES = 4
_TOKEN_BYTES = 4
_GUESSABLE_BYTES_IN_A_LABEL = 2


def has_mask(text: str) -> bool:
    return _TOKEN.search(text) is not None


class Masker:
    def __init__(self, secrets: Iterable[str] = (), patterns: Iterable[tuple[str, str]] = ()) -> None:
        """`secrets` are literal values, in a stable order; `patterns` are the catalog's (name, regex) pairs."""
        key = os.environ.get(KEY_VARIABLE, "").strip()
        self._key = _bytes(key)
        self._places = {
            spelling: place
            for place, secret in enumerate([*secrets, key], start=1)
            for spelling in _spellings(secret.strip())
        }
        self._patterns = [(_as_kind(name), re.compile(regex)) for name, regex in patterns]

    def mask(self, text: str) -> str:
        """Masking twice changes nothing. Mask before cutting: half a secret is not recognised."""
        return self._mask(text, 0)

    def mask_field(self, name: str, value: str) -> str:
        """Like `mask`, but all of the value goes when the name, such as `api_key`, says that it is a secret."""
        masked = self._mask(value, _GUESSABLE_BYTES_IN_A_LABEL)
        kind = None if _TOKEN.fullmatch(masked) else kind_of_field(name, value)
        if kind is None:
            return masked
        # Hashing the masked text, not the value, keeps a password inside it out of the token.
        return self._token(kind, masked, _GUESSABLE_BYTES_IN_A_LABEL)

    def _mask(self, text: str, guessable: int) -> str:
        """`guessable` is how many bytes of a password's hash may show when there is no key."""
        pieces = _TOKEN.split(text)
        pieces[::2] = (self._mask_between_tokens(piece, guessable, _PASSES) for piece in pieces[::2])
        return "".join(pieces)

    def _mask_between_tokens(self, text: str, guessable: int, passes: int) -> str:
        # Addresses come last, or the end of user:password@db.example.com would pass for one.
        spans = [*find_credentials(text), *self._find_named(text)] or [*find_addresses(text)]
        if not spans:
            return text
        if not passes:  # Only crafted text uncovers a new secret each time one is taken out.
            return self._token(PASSWORD, text, guessable)
        pieces: list[str] = []
        position = 0
        for start, end, kind in _merged(spans):
            pieces.append(self._mask_between_tokens(text[position:start], guessable, passes - 1))
            pieces.append(self._token(kind, text[start:end], guessable))
            position = end
        return "".join([*pieces, self._mask_between_tokens(text[position:], guessable, passes - 1)])

    def _find_named(self, text: str) -> Iterator[Span]:
        """The secrets and patterns that the catalog names."""
        for spelling in filter(text.__contains__, self._places):
            regex = re.escape(spelling)
            if len(spelling) < _SHORTEST_INSIDE_A_WORD:
                regex = f"(?<![A-Za-z0-9]){regex}(?![A-Za-z0-9])"
            yield from (Span(*found.span(), _SECRET) for found in re.finditer(regex, text))
        for kind, pattern in self._patterns:
            group = pattern.groupindex.get(_SECRET, 0)
            yield from (Span(*found.span(group), kind) for found in pattern.finditer(text) if found[group])

    def _token(self, kind: str, value: str, guessable: int) -> str:
        if value in self._places:
            return f"[{_SECRET}:{self._places[value]:08x}]"
        shown = guessable if kind == PASSWORD and not self._key else _TOKEN_BYTES
        return f"[{kind}:{hmac.digest(self._key, _bytes(value), 'sha256')[:shown].hex():0>8}]"


def _merged(spans: list[Span]) -> Iterator[Span]:
    """Overlapping spans become one, which counts as a password if any part of it could be guessed."""
    first, *rest = sorted(spans, key=lambda span: (span.start, -span.end))
    for span in rest:
        if span.start >= first.end:
            yield first
            first = span
        else:
            guessable = {first.kind, span.kind} & {PASSWORD, _SECRET}
            first = Span(first.start, max(first.end, span.end), PASSWORD if guessable else first.kind)
    yield first


def _spellings(secret: str) -> set[str]:
    """A secret as programs print it: whole or in its telling parts, escaped or encoded."""
    if len(secret) < _SHORTEST_SECRET:
        return set()
    spellings = set()
    for part in {secret, *_parts(secret)}:
        escaped = json.dumps(part)[1:-1]
        spellings |= {part, escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1], repr(part)[1:-1]}
        raw = _bytes(part)
        for encoded in (quote(raw), quote(raw, safe=""), quote_plus(raw)):
            spellings |= {encoded, re.sub("%..", lambda found: found[0].lower(), encoded)}
        spellings |= {html.escape(part), raw.hex(), *_base64_spellings(raw)}
    return spellings


def _parts(secret: str) -> Iterator[str]:
    """The lines of a key file, the token after "Bearer", and the password or long path in an address."""
    yield from (word for word in secret.split() if len(word) >= 16)
    if address := re.match(r"\w[\w+.-]*://(?:[^/:@]*:([^/]{4,})@)?[^/]*(.*)", secret):
        if address[1]:
            yield from (address[1], unquote(address[1]))
        yield from re.findall(r"[\w-]{20,}", address[2])


def _base64_spellings(raw: bytes) -> Iterator[str]:
    """Inside longer base64 a value has three spellings, by its offset; their ends depend on the neighbours."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        for offset, mixed in enumerate((0, 2, 3)):
            core = encode(bytes(offset) + raw).decode()[mixed : (offset + len(raw)) * 4 // 3]
            if len(core) >= _SHORTEST_INSIDE_A_WORD:
                yield core


def _as_kind(name: str) -> str:
    kind = re.sub(r"[^a-z0-9_-]", "-", name.lower())
    return kind if kind[:1].isalpha() else f"mask-{kind}"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
