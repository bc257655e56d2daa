"""Moving state between machines, through a git branch or a workflow artifact."""
