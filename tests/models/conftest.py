import pytest

from tests.support.model_server import no_op
from tests.support.project import stamp


class Shop:
    """Two services. At 10:04 checkout is deployed; from 10:05 a third of its requests fail."""

    def __init__(self, project, server):
        self.project, self.server = project, server
        for service in ("checkout", "search"):
            project.log("09:50", "10:10", 10, service=service, duration_ms=40)
        project.log("10:05", "10:10", 5, service="checkout", level="error", message="db refused", duration_ms=900)
        deploy = {"ts": stamp("10:04"), "service": "checkout", "status": "success", "message": "deployed v42"}
        project.append("logs/deploys.jsonl", [deploy])
        self.provider = {}
        self.catalog = {
            "sources": [
                {
                    "name": "web",
                    "type": "file",
                    "path": "logs/web.jsonl",
                    "labels": ["service"],
                    "measures": ["duration_ms"],
                },
                {
                    "name": "deploys",
                    "type": "file",
                    "path": "logs/deploys.jsonl",
                    "labels": ["service", "status"],
                    "changes": True,
                },
            ],
            "triggers": [{"name": "watch", "sources": ["web"], "key_field": "service", "condition": {"every": "10m"}}],
            "defaults": {"daily_cap": 200},
        }

    def staff(self, *agents):
        providers = [self.server.provider(**self.provider)]
        self.project.catalog({"providers": providers, **self.catalog, "agents": list(agents)})

    def triage(self, *replies, exit_code=0, **agent):
        """One tick with one agent, whose model gives these replies. Returns its run."""
        self.server.script(*replies)
        self.staff(_agent("triage", agent))
        self.report = self.project.tick("10:10", exit_code=exit_code)
        return self.report["runs"][0]

    def each(self, scripts, exit_code=0, **agent):
        """One tick with an agent for each script, on a model named like the script. Returns their runs by name.

        A script's last reply is repeated for as long as the agent asks.
        """
        for name, replies in scripts.items():
            self.server.script(*replies, *replies[-1:] * 20, model=name)
        self.staff(*(_agent(name, {"model": name, **agent}) for name in scripts))
        self.report = self.project.tick("10:10", exit_code=exit_code)
        return {run["agent"]: run for run in self.report["runs"]}

    def answers(self, *calls):
        """What the tools answer to each call, on a run that then ends."""
        self.triage(*calls, no_op(), max_rounds=len(calls) + 1)
        return [request.last for request in self.server.requests[1:]]

    @property
    def findings(self):
        return self.report["findings"]

    def finding_of(self, agent):
        (found,) = [finding for finding in self.findings if finding["agent"] == agent]
        return found


def _agent(name, settings):
    agent = {"name": name, "trigger": "watch", "preset": "triage", **settings}
    return {key: value for key, value in agent.items() if value is not None}


@pytest.fixture
def shop(project, model_server):
    """A test that also takes `any_wire` runs once in each wire format."""
    return Shop(project, model_server)
