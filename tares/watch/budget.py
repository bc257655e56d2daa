"""How many tokens a text can come to, without a tokenizer."""

import re
from math import ceil

_PIECES = re.compile(r" ?([A-Z]?[a-z]+)| ?([A-Z]+)|([0-9]{1,3})|(.)", re.DOTALL)


def token_bound(text: str) -> int:
    """Close to the true count for hex, base64 and random letters, and about twice the count for prose."""
    return sum(map(_cost, _PIECES.finditer(text)))


def likely_tokens(text: str) -> int:
    """The same, if its words are words."""
    return sum(ceil(len(piece[1]) / 7) if piece[1] else _cost(piece) for piece in _PIECES.finditer(text))


def cut_to(text: str, tokens: int) -> str:
    """The text, or as much of it as surely fits, ending in an ellipsis."""
    for piece in _PIECES.finditer(text):
        tokens -= _cost(piece)
        if tokens < 0:
            return text[: piece.start()].rstrip() + "…"
    return text


def _cost(piece: re.Match[str]) -> int:
    word, capitals, _, other = piece.groups("")
    return max(1, round(0.6 * len(word)), ceil(0.7 * len(capitals)), len(other.encode(errors="replace")))
