"""The long versions of the kill test and of the rough day.

python -m benchmarks.faults [--kills 480] [--days 5]
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

from tests.support.kills import kill_and_recover
from tests.support.model_server import KEY, KEY_ENV, ModelServer
from tests.support.project import Project
from tests.support.rough_day import live_through


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=480)
    parser.add_argument("--days", type=int, default=5)
    arguments = parser.parse_args()
    os.environ[KEY_ENV] = KEY
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        endings = kill_and_recover(Project(Path(folder) / "kills"), server, random.Random(1), arguments.kills)
        for (how, ending), count in sorted(endings.items()):
            print(f"{how}: {count} {ending}, all recovered", flush=True)
        for seed in range(arguments.days):
            live_through(
                Project(Path(folder) / f"day-{seed}"), server, random.Random(seed), dropped=0.2 * (1 + seed % 3)
            )
            print(f"rough day {seed}: every property held", flush=True)


if __name__ == "__main__":
    main()
