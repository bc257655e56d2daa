"""A catalog with every kind of output, and a tour of the commands that print what it read."""

from tests.support.project import stamp

NOW = stamp("10:10")


def watch(project, *, sources=(), triggers=(), agents=(), triage=None, **more):
    web = {"name": "web", "type": "file", "path": "logs/web.jsonl", "labels": ["service", "user", "api_key"]}
    every = {"every": "10m", "summary_by": ["service", "user", "api_key", "pattern"]}
    handoffs = [{"verdict": "investigate", "agent": "rca"}]
    names = ["web", *(source["name"] for source in sources)]
    project.catalog(
        {
            "defaults": {"daily_cap": 200},
            "sources": [web, *sources],
            "triggers": [{"name": "watch", "sources": names, "key_field": "service", "condition": every}, *triggers],
            "agents": [
                {"name": "triage", "trigger": "watch", "handoffs": handoffs, **(triage or {})},
                {"name": "rca"},
                *agents,
            ],
            **more,
        }
    )
    project.log("09:40", "10:10", 10, service="checkout")


def notifying(github):
    return [
        {"type": "slack", "url_env": "HOOK_URL"},
        {"type": "webhook", "url_env": "HOOK_URL"},
        {"type": "github_issue", "repo": github.repo},
    ]


def tour(project, *more):
    """What each command printed, as text and as JSON, before and after a tick."""
    printed = {}

    def visit(*command):
        for flags in ([], ["--json"]):
            result = project.cli(*command, *flags, exit_code=None)
            printed[" ".join([*command, *flags])] = result.stdout + result.stderr

    for command in (["events", "web"], ["doctor"], ["summary", "watch"], ["tick", "--dry-run"], ["tick"], *more):
        visit(*command, *(["--now", NOW] if command[0] in ("doctor", "summary", "tick", "run") else []))
    visit("runs")
    visit("findings")
    findings = project.json("findings")[-1:]
    for record in [*project.json("runs")[:2], *findings, *({"id": finding["incident"]} for finding in findings)]:
        visit("show", record["id"])
    return printed
