import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.model_server import KEY_ENV, call, no_op

SERVER = [sys.executable, str(Path(__file__).with_name("runbook_server.py"))]
TOKEN = "dummy-runbook-token"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("RUNBOOK_TOKEN", TOKEN)


@pytest.fixture
def http_url():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = free.getsockname()
    with subprocess.Popen([*SERVER, str(address[1])]) as process:
        while process.poll() is None and not listening(address):
            time.sleep(0.05)
        yield f"http://127.0.0.1:{address[1]}/mcp"
        process.kill()


def listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def test_a_stdio_server_lends_only_allowed_tools_and_gets_only_its_variables(shop, model_server):
    server = {"name": "books", "command": SERVER, "env": ["RUNBOOK_TOKEN"], "tools": ["runbook", "read", "crash"]}
    shop.catalog["mcp_servers"] = [server]
    calls = [call("runbook", service="checkout"), call("runbook", service="x"), call("books__read"), call("restart")]

    run = shop.triage(*calls, call("crash"), call("runbook", service="y"), no_op(), mcp_servers=["books"])

    offered = model_server.requests[0].tools
    assert list(offered) == ["read", "stats", "conclude", "runbook", "books__read", "crash"]
    assert offered["runbook"]["required"] == ["service"]
    runbook, missing, environment, forbidden, crashed, after = (one.last for one in model_server.requests[1:])
    assert runbook.startswith("Restart the pooler, then mail [email:") and runbook.endswith("characters left out.]")
    assert missing.startswith("Error:") and "no runbook for x" in missing
    assert "RUNBOOK_TOKEN" in environment and TOKEN not in environment and KEY_ENV not in environment
    assert forbidden.startswith("Error: There is no tool restart")
    assert crashed.startswith("Error: MCP server books failed on crash") and after.startswith("Error: MCP server")
    assert run["status"] == "ok" and crashed.removeprefix("Error: ") in run["results"]


def test_an_http_server_gets_its_token_and_a_slow_tool_times_out(shop, model_server, http_url):
    tools = ["whoami", "slow", "typo"]
    shop.catalog["mcp_servers"] = [
        {"name": "books", "url": http_url, "token_env": "RUNBOOK_TOKEN", "tools": tools, "timeout": "3s"}
    ]

    run = shop.triage(call("slow"), call("whoami"), no_op(), mcp_servers=["books"])

    assert model_server.requests[1].last == "Error: MCP server books failed on slow: timed out after 3s"
    assert model_server.requests[2].last == "signed in: True"
    assert any(result.startswith("MCP server books has no tool typo") for result in run["results"])


def test_a_server_that_is_down_is_noted_and_the_run_goes_on(shop):
    servers = {
        "absent": {"command": ["./no-such-program"]},
        "dying": {"command": ["sh", "-c", 'echo "bad token $RUNBOOK_TOKEN" >&2'], "env": ["RUNBOOK_TOKEN"]},
        "deaf": {"command": ["sh", "-c", "cat > /dev/null"], "timeout": "1s"},
        "keyless": {"command": SERVER, "env": ["UNSET_TOKEN"]},
        "refusing": {"url": "http://127.0.0.1:9/mcp"},
    }
    shop.catalog["mcp_servers"] = [{"name": name, "tools": ["runbook"], **how} for name, how in servers.items()]

    run = shop.triage(no_op("Fine."), mcp_servers=list(servers))

    assert (run["status"], run["results"][0]) == ("ok", "Fine.")
    reasons = ["no-such-program", "(bad token [secret:", "timed out after 1s", "UNSET_TOKEN is not set", "Connect"]
    for name, reason, noted in zip(servers, reasons, run["results"][1:], strict=True):
        assert noted.startswith(f"MCP server {name} is unavailable") and reason in noted
