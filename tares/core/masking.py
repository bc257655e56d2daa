"""Replaces credentials and addresses with stable tokens, such as [email:1f0c9a7e]."""

import hashlib
import re
from collections.abc import Iterable

_TOKEN = re.compile(r"\[[a-z][a-z0-9_-]*:[0-9a-f]{8}\]")


def has_mask(text: str) -> bool:
    return _TOKEN.search(text) is not None


class Masker:
    def __init__(self, secrets: Iterable[str] = (), patterns: Iterable[tuple[str, str]] = ()) -> None:
        """`secrets` are literal values; `patterns` are the catalog's (name, regex) pairs."""
        self._rules = [("secret", re.compile(re.escape(secret))) for secret in secrets if secret]
        self._rules += [(name, re.compile(regex)) for name, regex in patterns]

    def mask(self, text: str) -> str:
        """Masking twice changes nothing. Mask before cutting: half a secret is not recognised."""
        for name, rule in self._rules:
            for value in set(rule.findall(text)):
                text = text.replace(value, f"[{name}:{hashlib.sha256(value.encode()).hexdigest()[:8]}]")
        return text
