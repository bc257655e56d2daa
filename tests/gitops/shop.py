"""A small shop's catalog and logs, and the bare repository that it is pushed to."""

import itertools
import subprocess

from tests.support.project import Project

CATALOG = {
    "sources": [{"name": "web", "type": "file", "path": "logs/web.jsonl", "labels": ["service"]}],
    "triggers": [{"name": "watch", "sources": ["web"], "key_field": "service", "condition": {"every": "10m"}}],
    "agents": [{"name": "triage", "trigger": "watch", "preset": "triage"}],
}


def log_outage(project, *broken, start="10:00", end="10:30", until="12:00", message="payment gateway timed out"):
    for service in {"search", *broken}:
        project.log("09:30", until, 6, service=service)
    for service in broken:
        project.log(start, end, 6, service=service, level="error", message=message)


def git(directory, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *map(str, args)], cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Remote:
    def __init__(self, folder):
        self.path = folder / "origin.git"
        self._clones = (folder / f"clone-{n}" for n in itertools.count())
        git(folder, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", self.path)

    def publish(self, project):
        git(project.root, "init", "--quiet", "--template=", "--initial-branch=main")
        git(project.root, "add", "--all")
        git(project.root, "commit", "--quiet", "--message", "Watch the shop")
        git(project.root, "push", "--quiet", self.path, "HEAD")

    def clone(self, *options):
        folder = next(self._clones)
        git(self.path, "clone", "--quiet", "--template=", *options, self.path.as_uri(), folder)
        return Project(folder)

    def state_files(self):
        return git(self.path, "ls-tree", "-r", "--name-only", "tares-state").splitlines()

    def state_commits(self):
        return int(git(self.path, "rev-list", "--count", "tares-state"))

    def on_push(self, script):
        hook = self.path / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)
