"""Rollups of a selection of events."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

import pyarrow

from tares.catalog.model import PATTERN
from tares.sources.columns import column
from tares.sources.rollup import Rollup, bucket_sql
from tares.sources.selection import Selection
from tares.sources.shown import Shown
from tares.sources.sql import literal

MOST_VALUES = 50_000
OTHER = "(other)"
"""Stands for the rarest values of a label that has more than MOST_VALUES."""

_COUNTS = {
    "events": ("count(*)", "sum(events)::BIGINT"),
    "errors": ("count(CASE WHEN error THEN 1 END)", "sum(errors)::BIGINT"),
    "first": ("min(time)", "min(first)"),
    "last": ("max(time)", "max(last)"),
    "first_error": ("min(CASE WHEN error THEN time END)", "min(first_error)"),
    "last_error": ("max(CASE WHEN error THEN time END)", "max(last_error)"),
}
_HISTOGRAMS = {
    "count": ("count(*)", "sum(count)::BIGINT"),
    "total": ("sum(value)", "sum(total)"),
    "low": ("min(value)", "min(low)"),
    "high": ("max(value)", "max(high)"),
}


def roll_up(selection: Selection, shown: Shown, by: Sequence[str], measures: Sequence[str], step: timedelta) -> Rollup:
    labels = {f"by_{position}": selection.column(name) for position, name in enumerate(by)}
    values = {name: column("measure", name) for name in measures}
    rows = selection.rows(*labels.values(), *values.values())
    micros = step // timedelta(microseconds=1)
    keys = ", ".join(
        [f"epoch_us(time) // {micros} AS slot", *(f"{sql}::VARCHAR AS {name}" for name, sql in labels.items())]
    )
    start = f"make_timestamptz(slot * {micros}) AS time, * EXCLUDE (slot)"
    by_pattern = PATTERN in labels.values()
    example = ", any_value(message) AS message, any_value(dialect) AS dialect, any_value(status) AS status" * by_pattern
    db = selection.db
    counts = db.execute(
        f"SELECT {start} FROM (SELECT {keys}, {_totals(_COUNTS, 0)} {example} FROM ({rows}) GROUP BY ALL)"
    ).to_arrow_table()
    histograms = _no_histograms(labels)
    if values and counts.num_rows:
        each = (
            f"""SELECT {keys}, {literal(name)} AS measure, {bucket_sql("value")} AS bucket, {_totals(_HISTOGRAMS, 0)}
                FROM (SELECT *, {sql} AS value FROM ({rows})) WHERE value NOTNULL GROUP BY ALL"""
            for name, sql in values.items()
        )
        histograms = db.execute(f"SELECT {start} FROM ({' UNION ALL '.join(each)})").to_arrow_table()

    merged = False
    for name, label in zip(labels, by, strict=True):
        renamed = _renaming(selection, shown, counts, name, label)
        if any(stored != new for stored, new in renamed.items()):
            counts, histograms = _rename(counts, name, renamed), _rename(histograms, name, renamed)
            merged = merged or len(set(renamed.values())) < len(renamed)
    counts = counts.select(["time", *labels, *_COUNTS])
    if merged:
        counts, histograms = _merge(selection, counts, _COUNTS), _merge(selection, histograms, _HISTOGRAMS)
    return Rollup(tuple(by), counts, histograms)


def _totals(totals: dict[str, tuple[str, str]], stage: int) -> str:
    return ", ".join(f"{sql[stage]} AS {name}" for name, sql in totals.items())


def _no_histograms(labels: dict[str, str]) -> pyarrow.Table:
    texts = dict.fromkeys([*labels, "measure"], "string")
    numbers = {"bucket": "int32", "count": "int64", "total": "double", "low": "double", "high": "double"}
    return pyarrow.schema({"time": pyarrow.timestamp("us", "UTC"), **texts, **numbers}).empty_table()


def _renaming(selection: Selection, shown: Shown, counts: pyarrow.Table, name: str, label: str) -> dict[str, str]:
    is_pattern = label == PATTERN
    stored = counts[name].unique().drop_null().to_pylist()
    kept = stored
    if is_pattern or len(stored) > MOST_VALUES:
        selection.db.register("counts", counts)
        example = ", min(message), min(dialect), min(status)" * is_pattern
        examples = selection.db.execute(
            f"""SELECT {name} {example} FROM counts WHERE {name} NOTNULL GROUP BY 1
                ORDER BY sum(errors) DESC, sum(events) DESC, 1 LIMIT {MOST_VALUES}"""
        ).fetchall()
        kept = [example[0] for example in examples]
    show = shown.patterns(examples).__getitem__ if is_pattern else partial(shown.label, label)
    return dict.fromkeys(stored, OTHER) | {value: show(value) for value in kept}


def _rename(table: pyarrow.Table, name: str, renamed: dict[str, str]) -> pyarrow.Table:
    encoded = table[name].combine_chunks().dictionary_encode()
    values = pyarrow.array([renamed[value] for value in encoded.dictionary.to_pylist()], "string")
    return table.set_column(table.column_names.index(name), name, values.take(encoded.indices))


def _merge(selection: Selection, table: pyarrow.Table, totals: dict[str, tuple[str, str]]) -> pyarrow.Table:
    selection.db.register("renamed", table)
    query = f"SELECT * EXCLUDE ({', '.join(totals)}), {_totals(totals, 1)} FROM renamed GROUP BY ALL"
    return selection.db.execute(query).to_arrow_table()
