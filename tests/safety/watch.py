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


def tour(project, *commands, flags=("",)):
    """What each command printed, followed by those that read the history."""
    printed = {}

    def visit(name, *arguments):
        now = ["--now", NOW] if name in ("doctor", "summary", "tick", "run", "mute") else []
        for flag in flags:
            result = project.cli(name, *arguments, *now, *flag.split(), exit_code=None)
            assert result.exit_code != 2, result.output
            printed[f"{name} {flag}".strip()] = printed.get(f"{name} {flag}".strip(), "") + result.output

    for command in [*commands, ["runs"], ["findings"]]:
        visit(*command)
    finding = project.json("findings")[0]
    for record in ("run", "id", "incident"):
        visit("show", finding[record])
    return printed
