"""What a tick loads and whom it talks to, seen from inside a process of its own."""

import json
import subprocess
import sys

from tests.support.project import stamp
from tests.support.shop import errors, escalating, flag_and_explain, traffic

SPY = """
import json, os, sys
from tares.cli.main import main

reached = []
def spy(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        reached.append(list(arguments[1][:2]))
    elif event == "socket.getaddrinfo":
        reached.append(list(arguments[:2]))
sys.addaudithook(spy)
code = main(sys.argv[1:], standalone_mode=False)
print(json.dumps({"code": code, "reached": reached, "modules": list(sys.modules)}), flush=True)
"""


def spied_tick(project, clock):
    command = [sys.executable, "-c", SPY, "-C", project.root, "tick", "--now", stamp(clock)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def test_a_tick_reaches_only_its_provider_and_with_nothing_due_loads_nothing_heavy(project, any_wire):
    escalating(project, any_wire)
    traffic(project, "09:30", "10:00")
    errors(project, "09:55", "10:00")
    flag_and_explain(any_wire, "checkout")

    busy, idle = spied_tick(project, "10:00"), spied_tick(project, "10:01")

    assert (busy["code"], len(any_wire.requests)) == (0, 2)
    assert {f"http://{host}:{port}" for host, port in busy["reached"]} == {any_wire.url}
    assert (idle["code"], idle["reached"]) == (0, [])
    assert not {"litellm", "duckdb", "pyarrow", "httpx"} & set(idle["modules"])


def test_a_tick_on_rules_needs_neither_litellm_nor_the_network(project):
    escalating(project)
    traffic(project, "09:30", "10:00")
    errors(project, "09:55", "10:00")

    seen = spied_tick(project, "10:00")

    assert (seen["code"], seen["reached"], len(project.json("findings"))) == (0, [], 2)
    assert "litellm" not in seen["modules"]
