"""Values as they leave a source: masked, then cut. Each distinct value is worked on once."""

import hashlib
from collections.abc import Sequence
from typing import Any

import pyarrow

from tares.core.masking import Masker
from tares.core.text import clip
from tares.sources.engine import cursor
from tares.sources.literals import without_literals
from tares.sources.patterns import PATTERN_LENGTH, pattern_sql

LABEL_LENGTH = 200
MESSAGE_LENGTH = 16_000
MASKED_LENGTH = 4 * MESSAGE_LENGTH
"""How much of a value is masked. The slack keeps a secret that straddles this cut far beyond the last one."""

Example = tuple[str, str, str | None, str | None]
"""A pattern as the table holds it, and one of its events' message, dialect and status."""


class Shown:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._labels: dict[tuple[str, str], str] = {}
        self._patterns: dict[str, str] = {}

    def label(self, name: str, value: str) -> str:
        if (name, value) not in self._labels:
            shown = self._masker.mask_field(name, value[:MASKED_LENGTH])
            if len(shown) > LABEL_LENGTH:  # The hash keeps two long values apart.
                shown = clip(shown, LABEL_LENGTH - 8) + hashlib.sha256(shown.encode()).hexdigest()[:8]
            self._labels[name, value] = shown
        return self._labels[name, value]

    def message(self, text: str, dialect: str | None = None) -> str:
        # Literals first: a mask that swallowed a quote would turn the strings after it inside out.
        text = without_literals(text[:MASKED_LENGTH], dialect) if dialect else text[:MASKED_LENGTH]
        return clip(self._masker.mask(text), MESSAGE_LENGTH)

    def patterns(self, examples: Sequence[Example]) -> dict[str, str]:
        """A pattern may hold part of a secret that the masker knows only whole, so it is made anew from its message."""
        changed: list[dict[str, Any]] = []
        for pattern, message, dialect, status in {example[0]: example for example in examples}.values():
            if pattern in self._patterns:
                continue
            if (masked := self.message(message, dialect)) == message:
                self._patterns[pattern] = clip(pattern, PATTERN_LENGTH)
            else:
                changed.append({"pattern": pattern, "message": masked, "dialect": dialect, "status": status})
        if changed:
            db = cursor()
            db.register(
                "masked", pyarrow.Table.from_pylist(changed, pyarrow.schema(dict.fromkeys(changed[0], "string")))
            )
            remade = db.execute(f"SELECT pattern, {pattern_sql('message', 'dialect', 'status')} FROM masked").fetchall()
            self._patterns.update((pattern, clip(shown, PATTERN_LENGTH)) for pattern, shown in remade)
        return {example[0]: self._patterns[example[0]] for example in examples}
