"""A small shop's catalog and traffic, for tests about the tick rather than about logs."""

from tests.support.model_server import finding, no_op

WEB = {
    "name": "web_logs",
    "type": "file",
    "path": "logs/web.jsonl*",
    "labels": ["service"],
    "measures": ["duration_ms"],
}
WATCH = {"name": "watch-web", "sources": ["web_logs"], "key_field": "service", "condition": {"every": "10m"}}
TRIAGE = {"name": "triage", "trigger": "watch-web", "preset": "triage"}
RCA = {"name": "rca", "preset": "root-cause"}
TO_RCA = {"handoffs": [{"verdict": "investigate", "agent": "rca"}]}


def shop(project, *, agents=(TRIAGE,), triggers=(WATCH,), sources=(WEB,), server=None, **more):
    """On `rules`, or on the scripted server's models."""
    providers = {"providers": [server.provider()]} if server else {}
    project.catalog({**providers, "sources": [*sources], "triggers": [*triggers], "agents": [*agents], **more})


def escalating(project, server=None, *, triage=None, rca=None, **more):
    """Triage on the small model hands off to rca on the large one."""
    large = {"model": "large"} if server else {}
    shop(project, server=server, agents=[TRIAGE | TO_RCA | (triage or {}), RCA | large | (rca or {})], **more)


def traffic(project, start, end, services=("checkout", "search"), **options):
    for service in services:
        project.log(start, end, 20, service=service, duration_ms=50, **options)


def errors(project, start, end, service="checkout", per_minute=30, message="db connection refused", **options):
    project.log(start, end, per_minute, service=service, level="error", message=message, **options)


def flag_and_explain(server, *entities, verdict="rca"):
    """The small model flags the entities on every tick, and the large one gives the verdict."""
    flags = [finding(entity) for entity in entities] or [no_op()]
    server.otherwise = lambda request: (
        finding(verdict=verdict, summary="The pool is exhausted.")
        if request.model == "large"
        else sum(flags[1:], flags[0])
    )


def ran(report):
    return [(run["agent"], run["status"]) for run in report["runs"]]


def found(report):
    return [(each["entity"], each["verdict"]) for each in report["findings"]]


def window(report, position=0):
    span = report["firings"][position]["window"]
    return span["start"][11:16], span["end"][11:16]
