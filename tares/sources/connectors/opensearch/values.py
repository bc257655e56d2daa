"""Label values as the cluster stores them, and as Tares reads and filters them."""

from collections.abc import Collection, Mapping
from typing import TypeVar

import pyarrow

from tares.catalog.model import Filter, Label, Scalar
from tares.catalog.values import text
from tares.sources.engine import cursor
from tares.sources.sql import captured, holds

_Stored = TypeVar("_Stored")


def _each(expression: str, texts: Collection[str | None]) -> list[str | None]:
    db = cursor()
    db.register("given", pyarrow.table({"text": pyarrow.array(list(texts), "string")}))
    return [value for (value,) in db.execute(f"SELECT {expression} FROM given").fetchall()]


def label_values(label: Label, stored: Collection[Scalar]) -> dict[Scalar, str | None]:
    """Not yet masked."""
    texts: list[str | None] = [text(value) or None for value in stored]
    return dict(zip(stored, _each(captured("text", label.regex), texts) if label.regex else texts, strict=True))


def passing(condition: Filter, texts: Mapping[_Stored, str | None]) -> list[_Stored]:
    """Judged by the same SQL as a local log's values."""
    return [key for key, passes in zip(texts, _each(holds(condition, "text"), texts.values()), strict=True) if passes]
