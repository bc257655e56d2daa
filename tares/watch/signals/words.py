"""Numbers as a signal's text gives them."""

from tares.core.time import MINUTE, Window, format_duration


def number(value: float) -> str:
    return (
        f"{value:,.0f}" if abs(value) >= 100 or value == round(value) else f"{value:.{3 if abs(value) >= 10 else 2}g}"
    )


def quantity(measure: str, value: float) -> str:
    if not in_milliseconds(measure):
        return number(value)
    return f"{number(value / 1000)} s" if value >= 1000 else f"{number(value)} ms"


def in_milliseconds(measure: str) -> bool:
    return measure.endswith(("_ms", ".ms", "Ms", "MS", "illis")) or measure == "ms"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 or not share else f"{max(share, 0.0001) * 100:.2g}%"


def lasting(window: Window) -> str:
    return format_duration(round(window.length / MINUTE) * MINUTE or window.length)
