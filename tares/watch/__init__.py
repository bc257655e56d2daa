"""Windows, triggers, signals and the summary page."""
