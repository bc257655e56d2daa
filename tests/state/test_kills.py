import json
import random
import subprocess

from tests.support.kills import kill_and_recover
from tests.support.project import stamp
from tests.support.shop import errors, escalating, traffic


def test_a_tick_stopped_anywhere_loses_and_doubles_nothing(project, model_server):
    endings = kill_and_recover(project, model_server, random.Random(8), trials=12)

    assert sum(count for (_, ending), count in endings.items() if ending == "stopped") >= 6


def test_two_ticks_at_once_do_the_work_once(project):
    escalating(project)
    traffic(project, "09:30", "10:00")
    errors(project, "09:55", "10:00")
    command = project.command_line("tick", "--now", stamp("10:00"), "--json")

    ticks = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    reports = [json.loads(tick.communicate(timeout=120)[0]) for tick in ticks]

    assert [tick.returncode for tick in ticks] == [0, 0]
    assert sorted(len(report["runs"]) for report in reports) == [0, 2]
    assert len(project.json("findings")) == 2
