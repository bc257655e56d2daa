"""Ticks other than the scheduled one: previews, replays, runs by hand, plan, eval and doctor."""
